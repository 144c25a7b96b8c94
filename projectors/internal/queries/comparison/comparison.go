// Package comparison says how two sets of attempts differ in one measure, using matched pairs wherever it can. It names every
// attempt that it leaves out, and gives no difference that the evidence does not support. Its intervals describe uncertainty,
// and show no cause.
package comparison
