package cassandra

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gocql/gocql"

	"treecms/internal/fault"
)

func (c *config) connectTimeout() time.Duration { return max(5*time.Second, c.timeout) }

// cluster returns the driver's settings. Calls set deadlines of their own, and do their own retries.
func (c *config) cluster(hosts *router) *gocql.ClusterConfig {
	cluster := gocql.NewCluster(c.hosts...)
	cluster.Port = c.port
	cluster.ProtoVersion = 4
	cluster.Logger = driverLog{}
	cluster.PoolConfig.HostSelectionPolicy = hosts
	cluster.HostDialer = dialer{c}
	if c.user != "" {
		cluster.Authenticator = gocql.PasswordAuthenticator{Username: c.user, Password: c.password}
	}

	// The LOCAL_ levels would let two data centres each win the same compare-and-set.
	cluster.Consistency = gocql.Quorum
	cluster.SerialConsistency = gocql.Serial

	cluster.PageSize = 0
	cluster.WriteCoalesceWaitTime = 0 // see gatheringConn
	cluster.Timeout = 30*time.Second + c.timeout
	cluster.ConnectTimeout = c.connectTimeout()
	cluster.WriteTimeout = c.timeout // a blocked write to a socket does not heed its context
	cluster.MaxWaitSchemaAgreement = 5 * time.Second
	cluster.ReconnectInterval = time.Second
	cluster.ReconnectionPolicy = &gocql.ConstantReconnectionPolicy{MaxRetries: 1}
	return cluster
}

// connect opens a session. The driver cannot be interrupted, so one that comes too late is closed.
func connect(ctx context.Context, cluster *gocql.ClusterConfig) (*gocql.Session, error) {
	var session *gocql.Session
	done := make(chan error)
	go func() {
		var err error
		session, err = cluster.CreateSession()
		select {
		case done <- err:
		case <-ctx.Done():
			if err == nil {
				session.Close()
			}
		}
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		if err != nil {
			return nil, fault.Wrap(err, fault.Unavailable, "cannot connect to Cassandra at %s, port %d",
				strings.Join(cluster.Hosts, ", "), cluster.Port)
		}
		return session, nil
	}
}

// dialer connects to a node, and verifies its certificate if TLS is on.
type dialer struct{ *config }

func (d dialer) DialHost(ctx context.Context, host *gocql.HostInfo) (*gocql.DialedHost, error) {
	ctx, cancel := context.WithTimeout(ctx, d.connectTimeout())
	defer cancel()
	address := net.JoinHostPort(host.ConnectAddress().String(), strconv.Itoa(host.Port()))
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	settings := d.tls.Clone()
	if settings != nil {
		settings.ServerName = d.nameOf(ctx, host.ConnectAddress())
	}
	return gocql.WrapTLS(ctx, gathering(conn), address, settings)
}

// nameOf returns what a node's certificate must name: its name in the URL, or else its address.
// The driver itself forgets names once it has learnt the ring's addresses.
func (d dialer) nameOf(ctx context.Context, ip net.IP) string {
	for _, name := range d.hosts {
		if ips, err := net.DefaultResolver.LookupIP(ctx, "ip", name); err == nil && slices.ContainsFunc(ips, ip.Equal) {
			return name
		}
	}
	return ip.String()
}

// driverLog passes the driver's messages to slog. Whatever makes a call fail is in that call's error.
type driverLog struct{}

func (driverLog) Print(args ...any) {
	slog.Debug("gocql", "detail", strings.TrimSpace(fmt.Sprint(args...)))
}
func (l driverLog) Printf(format string, args ...any) { l.Print(fmt.Sprintf(format, args...)) }
func (l driverLog) Println(args ...any)               { l.Print(fmt.Sprintln(args...)) }
