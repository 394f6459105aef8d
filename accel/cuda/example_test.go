//go:build cuda && linux

package cuda_test

import (
	"fmt"
	"log"

	"github.com/pipewhy/pwhist/accel/cuda"
)

// This prints the model of the GPU, so its output depends on the machine.
func ExampleOpen() {
	device, err := cuda.Open()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(device.Name())
	if err := device.Close(); err != nil {
		log.Fatal(err)
	}
}
