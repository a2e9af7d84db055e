package cassandra

import (
	"net"
	"reflect"
	"strings"
	"testing"
	"time"

	"treecms/internal/fault"
)

func TestURLsParse(t *testing.T) {
	for url, want := range map[string]config{
		"cassandra://db/cms":               {hosts: []string{"db"}, port: 9042, keyspace: "cms", timeout: defaultTimeout},
		"Cassandra://[::1]/CMS/?tls=false": {hosts: []string{"::1"}, port: 9042, keyspace: "cms", timeout: defaultTimeout},
		"cassandra://web:p@s/s?:%25+@a:9142,b,[::1]:9142/cms?replication=2&datacenter=eu&lease=1s&timeout=9s&namespace=x": {
			user: "web", password: "p@s/s?:%+", hosts: []string{"a", "b", "::1"}, port: 9142, keyspace: "cms",
			replication: 2, datacenter: "eu", lease: time.Second, timeout: 9 * time.Second, namespace: "x",
		},
	} {
		if got, err := parseURL(url); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v, %v", url, got, err)
		}
	}
}

func TestABadURLNamesItsFaultAndNeverThePassword(t *testing.T) {
	const good = "cassandra://web:secret@db/cms"
	for url, words := range map[string]string{
		"http://web:secret@db/cms":           "must start with",
		"cassandra://web:secret%zz@db/cms":   "%25",
		"cassandra://:secret@db/cms":         "no user",
		"cassandra://web:secret/cms":         "port",
		"cassandra://web:secret:db/cms":      "host",
		"cassandra://web:secret@a,,b/cms":    "host",
		"cassandra://web:secret@a:1,b:2/cms": "same port",
		"cassandra://web:secret@db":          "/keyspace",
		good + `";DROP`:                      "/keyspace",
		good + "?password=secret":            "unknown option",
		good + "?replication=0":              "replication",
		good + "?lease=0":                    "lease",
		good + "?timeout=5":                  "timeout is a duration",
		good + "?lease=1s&lease=2s":          "twice",
		good + "?tls=":                       "CA file",
		good + "?tls=missing.pem":            "missing.pem",
		good + "?tls=url.go":                 "no PEM",
	} {
		_, err := parseURL(url)
		if !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gives %v, want %q", url, err, words)
		}
	}
}

func TestDefaultReplicationCoversEveryDataCentre(t *testing.T) {
	got, err := replication(map[string]int{"west": 5, "o'east": 2}, 0)
	if want := "{'class': 'NetworkTopologyStrategy', 'o''east': 2, 'west': 3}"; got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestACertificateMustBearTheNameInTheURLOrElseTheAddress(t *testing.T) {
	d := dialer{&config{hosts: []string{"localhost"}}}
	for ip, want := range map[string]string{"127.0.0.1": "localhost", "127.0.0.2": "127.0.0.2"} {
		if got := d.nameOf(t.Context(), net.ParseIP(ip)); got != want {
			t.Errorf("%s is verified as %s, want %s", ip, got, want)
		}
	}
}
