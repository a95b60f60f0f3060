// The driver carries out the commands of the shared client scenarios through the public API.
// Its protocol is in clients/scenarios/README.md.
package main

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"os"
)

func main() {
	commands, answers := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	commands.UseNumber()
	commands.DisallowUnknownFields()
	var d driver
	defer d.close()
	for {
		var cmd command
		if err := commands.Decode(&cmd); err == io.EOF {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		answer, err := d.run(context.Background(), cmd)
		if err != nil {
			answer = object{"error": showError(err)}
		}
		if err := answers.Encode(answer); err != nil {
			log.Fatal(err)
		}
	}
}
