//go:build linux

package rig

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// AdminToken is the admin token of every server.
const AdminToken = "rig-admin-token-0123456789abcdef"

// Server is one TreeCMS process.
type Server struct {
	URL     string
	process *exec.Cmd
}

// Serve starts a server, and returns when it listens. It does not outlive this process.
func (p Program) Serve(store string, log io.Writer, flags ...string) (*Server, error) {
	// The address is one that nothing else uses, as clients go on calling the port of a server that was killed.
	process := exec.Command(string(p), append([]string{"serve", "--listen", "127.0.2.1:0", "--store", store, "--admin-token", AdminToken}, flags...)...)
	// Like each Cassandra node it has its own session, which Linux schedules apart from the clients.
	process.Stderr, process.SysProcAttr = log, &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	stdout, err := process.StdoutPipe()
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		return nil, err
	}
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if address, ok := strings.CutPrefix(lines.Text(), "Playground: "); ok {
			return &Server{URL: strings.TrimSuffix(address, "/playground"), process: process}, nil
		}
	}
	return nil, errors.Join(errors.New("the server ended before it listened"), process.Wait())
}

// Kill ends the server with no warning.
func (s *Server) Kill() {
	_ = s.process.Process.Kill()
	_ = s.process.Wait()
}

// Pause freezes the server for a time, as a stalled machine would.
func (s *Server) Pause(d time.Duration) error {
	err := s.process.Process.Signal(syscall.SIGSTOP)
	time.Sleep(d)
	return errors.Join(err, s.process.Process.Signal(syscall.SIGCONT))
}

// Codes of a Failure that no server gave.
const (
	NotSent  = "NOT_SENT"  // nothing listens
	NoAnswer = "NO_ANSWER" // the request may have arrived
)

// Failure is why a request has no whole answer.
type Failure struct {
	Code, Message string
	Nested        bool // it arose below a root field, so a mutation had run
}

func (f *Failure) Error() string { return f.Code + ": " + f.Message }

var client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true}}

func (s *Server) send(method, path, token string, body []byte) (int, []byte, error) {
	request, err := http.NewRequest(method, s.URL+path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	if errors.Is(err, syscall.ECONNREFUSED) {
		return 0, nil, &Failure{Code: NotSent, Message: err.Error()}
	} else if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(response.Body)
	}
	if err != nil {
		return 0, nil, &Failure{Code: NoAnswer, Message: err.Error()}
	}
	return response.StatusCode, body, nil
}

// Get fetches a path as the admin.
func (s *Server) Get(path string) (status int, body []byte, err error) {
	return s.send(http.MethodGet, path, AdminToken, nil)
}

// Ask sends a GraphQL request with one root field, and decodes that field into answer, unless it is nil.
// An error, and a user error too, is a *Failure.
func (s *Server) Ask(token, query string, variables map[string]any, answer any) error {
	request, err := json.Marshal(map[string]any{"query": query, "variables": variables})
	if err != nil {
		return err
	}
	status, body, err := s.send(http.MethodPost, "/graphql", token, request)
	if err != nil {
		return err
	}
	var response struct {
		Data   map[string]json.RawMessage
		Errors []struct {
			Message    string
			Path       []any
			Extensions struct{ Code string }
		}
	}
	if json.Unmarshal(body, &response) == nil && len(response.Errors) > 0 {
		first := response.Errors[0]
		return &Failure{Code: first.Extensions.Code, Message: first.Message, Nested: len(first.Path) > 1}
	}
	for _, field := range response.Data {
		var payload struct{ UserErrors []*Failure }
		if json.Unmarshal(field, &payload) == nil && len(payload.UserErrors) > 0 {
			return payload.UserErrors[0]
		} else if answer == nil {
			return nil
		}
		return json.Unmarshal(field, answer)
	}
	return fmt.Errorf("status %d with neither data nor errors: %.300s", status, body)
}

// Code returns a Failure's code, "" for nil, and the text of any other error.
func Code(err error) string {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure.Code
	} else if err != nil {
		return err.Error()
	}
	return ""
}
