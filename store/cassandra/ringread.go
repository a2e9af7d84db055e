package cassandra

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gocql/gocql"

	"treecms/internal/fault"
)

// ReadRing asks Cassandra for the ring of the store at a URL. Unlike Open, it creates nothing.
func ReadRing(ctx context.Context, url string) (*Ring, error) {
	c, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	hosts := &census{HostSelectionPolicy: gocql.RoundRobinHostPolicy(), hosts: map[string]*gocql.HostInfo{}}
	cluster := c.cluster(nil)
	cluster.PoolConfig.HostSelectionPolicy, cluster.NumConns = hosts, 1
	session, err := connect(ctx, cluster)
	if err != nil {
		return nil, err
	}
	defer session.Close()

	var options map[string]string
	tables, err := setUp{config: &c, session: session}.list(ctx, "SELECT table_name FROM system_schema.tables WHERE keyspace_name = ?")
	if err == nil && !slices.Contains(tables, metaTable.name) {
		return nil, fault.New(fault.NotFound, "there is no store in the keyspace %s", c.keyspace)
	} else if err == nil {
		err = session.Query("SELECT replication FROM system_schema.keyspaces WHERE keyspace_name = ?", c.keyspace).WithContext(ctx).Scan(&options)
	}
	if err != nil {
		return nil, unavailable(err)
	}
	replication, err := parseReplication(options)
	if err != nil {
		return nil, err
	}
	members, err := hosts.members()
	if err != nil {
		return nil, err
	}
	return NewRing(c.keyspace, members, replication), nil
}

func parseReplication(options map[string]string) (Replication, error) {
	copies := map[string]int{}
	for name, value := range options {
		if n, err := strconv.Atoi(value); err == nil {
			copies[name] = n
		} else if name != "class" {
			return Replication{}, fault.New(fault.Invalid, "the keyspace's replication has %s = %q, which is not a number of whole copies", name, value)
		}
	}
	switch class := options["class"]; strings.TrimPrefix(class, "org.apache.cassandra.locator.") {
	case "SimpleStrategy":
		return Replication{Simple: copies["replication_factor"]}, nil
	case "NetworkTopologyStrategy":
		return Replication{ByCentre: copies}, nil
	default:
		return Replication{}, fault.New(fault.Invalid, "the keyspace uses %s, and only NetworkTopologyStrategy and SimpleStrategy are known here", class)
	}
}

// census keeps what the driver learns of the ring from one node: every member, up or down.
type census struct {
	gocql.HostSelectionPolicy

	mu          sync.Mutex
	hosts       map[string]*gocql.HostInfo // by host ID
	partitioner string
}

func (c *census) AddHost(host *gocql.HostInfo) {
	c.mu.Lock()
	c.hosts[host.HostID()] = host
	c.mu.Unlock()
	c.HostSelectionPolicy.AddHost(host)
}

func (c *census) SetPartitioner(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.partitioner = name
}

func (c *census) members() ([]Member, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !strings.HasSuffix(c.partitioner, "Murmur3Partitioner") {
		return nil, fault.New(fault.Invalid, "the ring uses %q, and only Murmur3Partitioner is known here", c.partitioner)
	}
	var members []Member
	for _, host := range c.hosts {
		member := Member{Address: host.ConnectAddress().String(), Datacenter: host.DataCenter(), Rack: host.Rack()}
		for _, text := range host.Tokens() {
			token, err := strconv.ParseInt(text, 10, 64)
			if err != nil {
				return nil, fault.Wrap(err, fault.Invalid, "the node %s has a malformed token", member.Address)
			}
			member.Tokens = append(member.Tokens, token)
		}
		if slices.Sort(member.Tokens); len(member.Tokens) > 0 {
			members = append(members, member)
		}
	}
	if len(members) == 0 {
		return nil, fault.New(fault.Unavailable, "no Cassandra node has tokens yet")
	}
	return members, nil
}
