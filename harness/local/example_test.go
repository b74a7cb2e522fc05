package local_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mutiny/mutiny/harness/local"
)

// A test suite can find out once whether namespaces work here, and clear up after runs that were killed.
func Example() {
	ctx := context.Background()
	if err := local.Available(ctx); err != nil {
		log.Print("skipping: ", err)
		return
	}
	if _, err := local.Sweep(ctx); err != nil {
		fmt.Println(err)
	}
	// Output:
}
