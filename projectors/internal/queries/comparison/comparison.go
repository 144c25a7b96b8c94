// Package comparison says how two sets of attempts differ in one measure, from matched
// pairs wherever it can. It names all that it leaves out, and gives no difference where the
// evidence carries none. Its intervals describe uncertainty; they show no cause.
package comparison
