package main

import "github.com/anishathalye/porcupine"

const keys = 4 // As in witness.c.

// An operation is a line that witness.c prints.
type operation struct {
	Call       string
	Start, End int64  // Nanoseconds on the machine's monotonic clock.
	Outcome    string // "unknown" may take effect at any later time, or never.
	Under      uint64 // The generation that the request names, or 0.
	Key        int
	Value      int64       // What a write stores, or the name in a claim. No two are the same.
	Generation uint64      // From a claim or a status.
	Holder     int64       // From a status; 0 for nobody.
	Values     [keys]int64 // From a read; 0 for an absent record.
	Lease      int64       // From a claim or a renewal, in nanoseconds.
}

// A store is what one server that never fails would hold.
type store struct {
	values    [keys]int64
	claims    uint64 // A request that took effect twice would count twice here, or bring an old value back.
	holder    int64
	liveUntil int64 // The lease cannot lapse before this. It may last any time longer.
}

func claimsIn(generation uint64) uint64 {
	return generation >> 32
}

func (s store) isHeldUnder(generation uint64) bool {
	return s.holder != 0 && s.claims == claimsIn(generation)
}

func (s store) fences(op *operation) bool {
	return op.Under != 0 && !s.isHeldUnder(op.Under)
}

func (s store) mayBeFree(op *operation) bool {
	return s.holder == 0 || op.End >= s.liveUntil
}

// Each rule gives the refusal that the store may give, whether it may succeed instead, and what it then holds.
var rules = map[string]func(store, *operation) (refusal string, succeeds bool, next store){
	"write": write, "get": get, "load": load, "status": status, "claim": claim, "renew": renew, "release": release,
}

func write(s store, op *operation) (string, bool, store) {
	next := s
	next.values[op.Key] = op.Value
	if op.Under != 0 || s.holder == 0 {
		return fencing(s, op), !s.fences(op), next
	}
	next.holder, next.liveUntil = 0, 0
	return "held", s.mayBeFree(op), next
}

func fencing(s store, op *operation) string {
	if s.fences(op) {
		return "fenced"
	}
	return ""
}

func get(s store, op *operation) (string, bool, store) {
	return fencing(s, op), !s.fences(op) && op.Values[op.Key] == s.values[op.Key], s
}

func load(s store, op *operation) (string, bool, store) {
	return fencing(s, op), !s.fences(op) && op.Values == s.values, s
}

func status(s store, op *operation) (string, bool, store) {
	return "", claimsIn(op.Generation) == s.claims && op.Holder == s.holder, s
}

func claim(s store, op *operation) (string, bool, store) {
	next := store{s.values, s.claims + 1, op.Value, op.Start + op.Lease}
	counted := op.Outcome == "unknown" || claimsIn(op.Generation) == next.claims
	switch {
	case op.Under != 0 && claimsIn(op.Under) != s.claims:
		return "held", false, s
	case op.Under != 0 && s.holder != 0:
		return "held", counted && s.mayBeFree(op), next
	}
	return "", counted, next
}

func renew(s store, op *operation) (string, bool, store) {
	next := s
	if until := op.Start + op.Lease; until > s.liveUntil {
		next.liveUntil = until
	}
	return fencing(s, op), s.isHeldUnder(op.Under), next
}

func release(s store, op *operation) (string, bool, store) {
	return fencing(s, op), s.isHeldUnder(op.Under), store{values: s.values, claims: s.claims}
}

func step(state, input, _ any) (bool, any) {
	op := input.(*operation)
	refusal, succeeds, next := rules[op.Call](state.(store), op)
	switch {
	case succeeds && (op.Outcome == "ok" || op.Outcome == "unknown"):
		return true, next
	case op.Outcome == "unknown": // One that never took effect can be placed last.
		return true, state
	}
	return op.Outcome == refusal, state
}

var model = porcupine.Model{Init: func() any { return store{} }, Step: step}
