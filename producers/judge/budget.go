package judge

import "sync"

// budget keeps a run's spending under its cap. A question is sent only if the cap
// would hold even if that question and all those in flight cost the most that they can.
type budget struct {
	// limit is in US dollars, or nil if there is no cap.
	limit *float64

	mu sync.Mutex
	// spent is the charge of the requests that have ended, and reserved the most that those in flight can cost.
	spent, reserved float64
	// overrun is the highest charge that exceeded its reservation. Any later question may cost as much.
	overrun float64
}

// reserve reserves the most that a request can cost, and returns false if the cap has no room for that.
func (b *budget) reserve(request *Request) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	request.maxCost = max(request.maxCost, b.overrun)
	if !b.hasRoom(request.maxCost) {
		return false
	}
	b.reserved += request.maxCost
	return true
}

// reserveRetry charges a request's first try, and keeps its reservation for a second one.
// If the cap has no room for both, it changes nothing and returns false.
func (b *budget) reserveRetry(request *Request, charge float64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	// A try that exceeded its reservation shows that the second may do so too.
	excess := max(charge-request.maxCost, 0)
	if !b.hasRoom(charge + excess) {
		return false
	}
	b.spend(request, charge)
	return true
}

// release replaces a request's reservation with its charge.
func (b *budget) release(request *Request, charge float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reserved -= request.maxCost
	b.spend(request, charge)
}

func (b *budget) hasRoom(usd float64) bool {
	return b.limit == nil || b.spent+b.reserved+usd <= *b.limit
}

func (b *budget) spend(request *Request, charge float64) {
	b.spent += charge
	if charge > request.maxCost {
		b.overrun = max(b.overrun, charge)
	}
}
