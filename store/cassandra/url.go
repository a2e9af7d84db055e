package cassandra

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"treecms/internal/fault"
)

const (
	scheme       = "cassandra://"
	defaultPort  = 9042
	defaultLease = 25 * time.Millisecond
	// A ring that has lost its quorum lets queries hang for many times as long as defaultTimeout.
	defaultTimeout = 2 * time.Second
)

var (
	keyspaceName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,47}$`)
	hostName     = regexp.MustCompile(`^[A-Za-z0-9_.-]+$`)
)

// config is a parsed URL. Zero values stand for options that were not given, and that the store may have recorded.
type config struct {
	user, password string
	hosts          []string // without ports
	port           int
	keyspace       string
	namespace      string
	datacenter     string
	replication    int
	lease          time.Duration
	timeout        time.Duration
	tls            *tls.Config
}

// badURL must not be given the URL, its hosts or its path: a mistyped password may be in any of them.
func badURL(format string, args ...any) error {
	return fault.New(fault.Invalid, "bad Cassandra URL: "+format, args...)
}

// parseURL is by hand because net/url takes no list of hosts, and quotes its input in errors.
func parseURL(text string) (config, error) {
	c := config{timeout: defaultTimeout}
	if len(text) < len(scheme) || !strings.EqualFold(text[:len(scheme)], scheme) {
		return c, badURL("it must start with %s", scheme)
	}
	text = text[len(scheme):]
	if at := strings.LastIndexByte(text, '@'); at >= 0 {
		user, password, _ := strings.Cut(text[:at], ":")
		var userErr, passwordErr error
		c.user, userErr = url.PathUnescape(user)
		c.password, passwordErr = url.PathUnescape(password)
		if userErr != nil || passwordErr != nil {
			return c, badURL("write a %% in the user or password as %%25")
		}
		if c.user == "" {
			return c, badURL("no user comes before the @")
		}
		text = text[at+1:]
	}
	text, query, _ := strings.Cut(text, "?")
	hosts, keyspace, _ := strings.Cut(strings.TrimSuffix(text, "/"), "/")
	if err := c.setHosts(hosts); err != nil {
		return c, err
	}
	if !keyspaceName.MatchString(keyspace) {
		return c, badURL("the hosts must be followed by /keyspace: a letter, then up to 47 letters, digits or underscores")
	}
	c.keyspace = strings.ToLower(keyspace) // as CQL reads a bare name

	options, err := url.ParseQuery(query)
	if err != nil {
		return c, badURL("options are written ?name=value&name=value")
	}
	for name, values := range options {
		if len(values) > 1 {
			return c, badURL("the option %q is given twice", name)
		}
		if err := c.setOption(name, values[0]); err != nil {
			return c, err
		}
	}
	return c, nil
}

func (c *config) setHosts(list string) error {
	for address := range strings.SplitSeq(list, ",") {
		host, portText, err := net.SplitHostPort(address)
		if err != nil {
			host = strings.Trim(address, "[]")
		} else {
			port, err := strconv.ParseUint(portText, 10, 16)
			if err != nil || port == 0 {
				return badURL("a port is a number from 1 to 65535")
			}
			if c.port != 0 && c.port != int(port) {
				return badURL("all hosts must use the same port")
			}
			c.port = int(port)
		}
		if !hostName.MatchString(host) && net.ParseIP(host) == nil {
			return badURL("a host is missing, or is neither a name nor an IP address")
		}
		c.hosts = append(c.hosts, host)
	}
	if c.port == 0 {
		c.port = defaultPort
	}
	return nil
}

func (c *config) setOption(name, value string) (err error) {
	switch name {
	case "datacenter":
		c.datacenter = value
	case "namespace":
		c.namespace = value
	case "replication":
		if c.replication, err = strconv.Atoi(value); err != nil || c.replication < 1 {
			return badURL("replication is a whole number from 1")
		}
	case "lease":
		if c.lease, err = time.ParseDuration(value); err != nil || c.lease < time.Millisecond || c.lease > 10*time.Second {
			return badURL("lease is a duration from 1ms to 10s")
		}
	case "timeout":
		if c.timeout, err = time.ParseDuration(value); err != nil || c.timeout < 100*time.Millisecond || c.timeout > 5*time.Minute {
			return badURL("timeout is a duration from 100ms to 5m")
		}
	case "tls":
		c.tls, err = parseTLS(value)
	default:
		return badURL("unknown option %q: the options are replication, datacenter, tls, lease, timeout and namespace", name)
	}
	return err
}

// parseTLS reads true (trust the system's authorities), false, or the path of a file of authorities.
func parseTLS(value string) (*tls.Config, error) {
	settings := &tls.Config{MinVersion: tls.VersionTLS12}
	if on, err := strconv.ParseBool(value); err == nil {
		if !on {
			settings = nil
		}
		return settings, nil
	}
	pem, err := os.ReadFile(value)
	if err != nil {
		return nil, badURL("tls is true, false or the path of a CA file: %v", err)
	}
	settings.RootCAs = x509.NewCertPool()
	if !settings.RootCAs.AppendCertsFromPEM(pem) {
		return nil, badURL("the CA file %s holds no PEM certificate", value)
	}
	return settings, nil
}
