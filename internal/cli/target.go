package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/remote"
	"treecms/store"
	"treecms/store/cassandra"
	"treecms/store/embedded"
	"treecms/store/memory"
)

const (
	defaultStore = "treecms-data"
	storeHelp    = "A folder, memory: or cassandra://[user:password@]host[,host…]/keyspace. The default is the folder " + defaultStore + "."

	commandCacheBytes = 32 << 20 // a command passes over content once
)

// ifMissing is what a command does about a folder that holds no store yet.
type ifMissing int

const (
	create  ifMissing = iota
	refuse            // the folder may be mistyped, and an empty store would give a misleading answer
	pretend           // work on an empty store, and leave nothing behind
)

// openStore opens what --store names.
func openStore(ctx context.Context, location string, missing ifMissing) (store.Store, error) {
	location = cmp.Or(location, defaultStore)
	switch scheme, _, hasScheme := strings.Cut(strings.ToLower(location), ":"); {
	case hasScheme && scheme == "memory":
		return memory.New(), nil
	case hasScheme && scheme == "cassandra":
		return cassandra.Open(ctx, location)
	case strings.Contains(location, "://"):
		return nil, fault.New(fault.BadRequest, "--store takes a folder, memory: or a cassandra:// address; for a running server use --url")
	}
	entries, err := os.ReadDir(location)
	if len(entries) == 0 && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		switch missing {
		case refuse:
			return nil, fault.New(fault.NotFound, "there is no store in %s", location)
		case pretend:
			return memory.New(), nil
		}
	}
	data, err := embedded.Open(location)
	if fault.Is(err, fault.Unavailable) && len(entries) > 0 {
		return nil, fmt.Errorf("%w\nif a server has it open, stop that first, or go through it with --url and --token, if the command has those", err)
	}
	return data, err
}

// withSession runs do with every right: whoever can open the store has them anyway.
func withSession(ctx context.Context, location string, missing ifMissing, do func(*forest.Session) error) (err error) {
	data, err := openStore(ctx, location, missing)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, data.Close()) }()
	service := forest.New(data, forest.Options{CacheSize: commandCacheBytes})
	defer service.Close()
	session, err := service.Operator(ctx, "command line")
	if err != nil {
		return err
	}
	return do(session)
}

// target is the flags of a command that works on a store or through a running server.
type target struct {
	Store string `help:"${store}" placeholder:"STORE"`
	URL   string `help:"The address of a running server, in place of --store." placeholder:"URL"`
	Token string `help:"The token for --url." placeholder:"TOKEN"`
}

// server returns nil if the target is a store.
func (t target) server() (*remote.Server, error) {
	switch {
	case t.URL == "" && t.Token != "" && t.Store == "":
		return nil, fault.New(fault.BadRequest, "--token needs --url; to work on a store without a server, give --store")
	case t.URL == "":
		return nil, nil
	case t.Store != "":
		return nil, fault.New(fault.BadRequest, "give --url or --store, not both (TREECMS_URL and TREECMS_STORE count too)")
	case t.Token == "":
		return nil, fault.New(fault.BadRequest, "--url needs --token")
	}
	return remote.New(t.URL, t.Token)
}
