package docker_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/mutiny/mutiny/harness/docker"
)

// A test suite can find out once whether it has an engine, and clear up after runs that were killed.
func Example() {
	ctx := context.Background()
	if err := docker.Available(ctx); errors.Is(err, docker.ErrNoEngine) {
		log.Print("skipping: ", err)
		return
	}
	if _, err := docker.Sweep(ctx); err != nil {
		fmt.Println(err)
	}
	// Output:
}
