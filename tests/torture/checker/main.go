// Checks that a history from witness.c is linearizable. It exits with 0 only if it has shown that it is.
// Usage: checker <HISTORY
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"time"

	"github.com/anishathalye/porcupine"
)

const patience = 2 * time.Minute

func readHistory() (history []*operation) {
	for decoder := json.NewDecoder(os.Stdin); decoder.More(); {
		op := new(operation)
		if err := decoder.Decode(op); err != nil {
			log.Fatal(err)
		}
		if op.Outcome == "unknown" {
			op.End = math.MaxInt64
		}
		history = append(history, op)
	}
	return history
}

// The model goes by the number of claims in a generation, so each number must come with one random part.
func checkGenerations(history []*operation) {
	seen := map[uint64]uint64{}
	for _, op := range history {
		if op.Generation == 0 {
			continue
		}
		if other := seen[claimsIn(op.Generation)]; other != 0 && other != op.Generation {
			log.Fatalf("not linearizable: generation %d has a rival in %+v", other, *op)
		}
		seen[claimsIn(op.Generation)] = op.Generation
	}
}

// Each open operation can double the search. A holder's open write that nobody read changes no verdict, so it goes.
func worthChecking(history []*operation) (kept []porcupine.Operation) {
	wasRead := map[int64]bool{}
	for _, op := range history {
		for _, value := range op.Values {
			wasRead[value] = true
		}
	}
	for _, op := range history {
		if op.Outcome != "unknown" || op.Call != "write" || op.Under == 0 || wasRead[op.Value] {
			kept = append(kept, porcupine.Operation{Input: op, Call: op.Start, Return: op.End})
		}
	}
	return kept
}

// The operation that ends first among those that the longest legal order leaves out.
func firstMisfit(operations []porcupine.Operation, info porcupine.LinearizationInfo) (misfit *operation) {
	var longest []int
	for _, order := range info.PartialLinearizations()[0] {
		if len(order) > len(longest) {
			longest = order
		}
	}
	placed := map[int]bool{}
	for _, index := range longest {
		placed[index] = true
	}
	for index, each := range operations {
		if !placed[index] && (misfit == nil || each.Return < misfit.End) {
			misfit = each.Input.(*operation)
		}
	}
	return misfit
}

func main() {
	log.SetFlags(0)
	history := readHistory()
	checkGenerations(history)
	operations := worthChecking(history)
	switch result, info := porcupine.CheckOperationsVerbose(model, operations, patience); result {
	case porcupine.Ok:
		fmt.Println("linearizable")
	case porcupine.Illegal:
		log.Fatalf("not linearizable: no order explains %+v", *firstMisfit(operations, info))
	default:
		log.Fatalf("no verdict within %v", patience)
	}
}
