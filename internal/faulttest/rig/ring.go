//go:build linux

package rig

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// Keyspace holds every store of a ring, each in a namespace of its own.
const Keyspace = "treecms_rig"

// Ring is a Cassandra cluster that scripts/cassandra runs. Its nodes count from 0.
type Ring struct {
	Root    string // the repository
	Data    string // the nodes' folder
	First   int    // node 0 is at 127.0.0.First
	Heap    string
	Relayed bool // nodes send clients to a Relay's addresses
}

// Address is where a node itself listens.
func (r Ring) Address(node int) string { return fmt.Sprint("127.0.0.", r.First+node) }

// ClientAddress is where clients reach a node.
func (r Ring) ClientAddress(node int) string {
	if r.Relayed {
		return fmt.Sprint("127.0.1.", r.First+node)
	}
	return r.Address(node)
}

// Store returns the --store of a store with three copies of everything.
func (r Ring) Store(namespace string) string {
	return fmt.Sprintf("cassandra://%s,%s,%s/%s?replication=3&namespace=%s",
		r.ClientAddress(0), r.ClientAddress(1), r.ClientAddress(2), Keyspace, namespace)
}

// Up starts those of the nodes that are not running, and returns when they serve.
func (r Ring) Up(nodes ...int) error {
	for _, node := range nodes {
		if r.Do("running", node) != nil {
			if err := r.Do("start", node); err != nil {
				return err
			}
		}
	}
	return nil
}

// Do gives each node a command of the script, such as stop, pause or resume.
func (r Ring) Do(action string, nodes ...int) error {
	for _, node := range nodes {
		if _, err := r.script(action, node); err != nil {
			return err
		}
	}
	return nil
}

// Nodetool returns what nodetool prints.
func (r Ring) Nodetool(node int, args ...string) (string, error) {
	return r.script("nodetool", node, args...)
}

func (r Ring) script(action string, node int, args ...string) (string, error) {
	command := exec.Command(filepath.Join(r.Root, "scripts", "cassandra"), append([]string{action, strconv.Itoa(r.First + node)}, args...)...)
	command.Env = append(os.Environ(), "CASSANDRA_DATA="+r.Data, "CASSANDRA_HEAP="+r.Heap, "CASSANDRA_SEED="+strconv.Itoa(r.First),
		"CASSANDRA_BRIEF=1", "CASSANDRA_YAML=broadcast_rpc_address: "+r.ClientAddress(node)+"\n"+os.Getenv("CASSANDRA_YAML"))
	return output(command)
}

// output runs a command. If it fails, the error has all that it printed.
func output(command *exec.Cmd) (string, error) {
	var problems bytes.Buffer
	command.Stderr = &problems
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", strings.Join(command.Args, " "), err, out, &problems)
	}
	return string(out), nil
}
