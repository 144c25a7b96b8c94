// Alarm prints a line when an attempt's estimated cost passes a limit in US dollars.
//
//	EBO_SERVER=$(ebo url) go run ./producers/client/examples/alarm -limit 5
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/client"
)

func main() {
	limit := flag.Float64("limit", 5, "US dollars for one attempt")
	flag.Parse()
	log.Fatal(watch(context.Background(), *limit))
}

func watch(ctx context.Context, limit float64) error {
	c, err := client.Connect(os.Getenv("EBO_SERVER"))
	if err != nil {
		return err
	}
	defer c.Close()
	events, err := c.Events(client.EventFilter{Family: contracts.FamilyModelRequest})
	if err != nil {
		return err
	}
	log.Print("listening")
	raised := map[string]bool{}
	for {
		e, err := events.Next(ctx)
		if err != nil {
			return err
		}
		if cost := e.AttemptCost; cost != nil && cost.Value != nil && *cost.Value > limit && !raised[e.Attempt] {
			raised[e.Attempt] = true
			fmt.Printf("%s in %q has cost $%.2f\n", e.Attempt, e.Project, *cost.Value)
		}
	}
}
