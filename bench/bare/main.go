// Command bare is the benchmark's ceiling: a net/http server on loopback that reads each request
// and answers with the bytes of one file, doing nothing else.
package main

import (
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"
)

func main() {
	log.Fatal(serve(os.Args[1:]))
}

func serve(args []string) error {
	if len(args) != 2 {
		return errors.New("usage: bare PORT FILE")
	}
	response, err := os.ReadFile(args[1])
	if err != nil {
		return err
	}
	contentType, length := []string{"application/json"}, []string{strconv.Itoa(len(response))}
	server := &http.Server{
		Addr:              net.JoinHostPort("127.0.0.1", args[0]),
		ReadHeaderTimeout: 10 * time.Second,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, err := io.Copy(io.Discard, r.Body); err != nil {
				http.Error(w, "unreadable request", http.StatusBadRequest)
				return
			}
			w.Header()["Content-Type"], w.Header()["Content-Length"] = contentType, length
			_, _ = w.Write(response) // a client that has left needs no answer
		}),
	}
	return server.ListenAndServe()
}
