package webhook

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"treecms/internal/fault"
)

var sample = Message{ID: "msg_1", Body: []byte(`{"path":"/日本語"}`)}

// Nothing in this test opens a connection.
func TestOnlyPublicAddressesPassTheGuard(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "1.1.1.1 93.184.215.14 172.15.255.255 172.32.0.0 100.63.255.255 100.128.0.0 223.255.255.255 2606:4700::1 ::ffff:1.1.1.1 64:ff9b::101:101",
		false: `0.0.0.0 0.1.2.3 127.0.0.1 127.255.0.9 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.169.254 100.64.0.1
			100.100.100.200 168.63.129.16 192.0.0.192 198.18.0.1 203.0.113.5 224.0.0.1 240.0.0.1 255.255.255.255
			:: ::1 fe80::1 fe80::1%eth0 fc00::1 fd00:ec2::254 fec0::1 ff02::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1
			64:ff9b::7f00:1 64:ff9b::a9fe:a9fe 64:ff9b:1::1 2002:7f00:1:: 2002:7f00:1::%eth0 2001::1 2001:db8::1`,
	} {
		for text := range strings.FieldsSeq(addresses) {
			if err := refusePrivate("tcp", netip.AddrPortFrom(netip.MustParseAddr(text), 443).String(), nil); (err == nil) != want {
				t.Errorf("%s: got %v, want public = %v", text, err, want)
			}
		}
	}
}

func TestAURLThatCannotWorkIsRefusedUpFront(t *testing.T) {
	guarded, open := NewSender(false), NewSender(true)
	for _, target := range []string{"", "example.org", "ftp://example.org", "http://", "http://a b", "http://a/\r\nX: y", "http://a/" + strings.Repeat("x", MaxURL)} {
		if err := open.Check(target); !fault.Is(err, fault.Invalid) {
			t.Errorf("%.40q: %v", target, err)
		}
	}
	for _, target := range []string{"http://127.0.0.1:1/", "https://[::1]/"} {
		if guarded.Check(target) == nil || open.Check(target) != nil {
			t.Errorf("%s must be refused exactly when private addresses are", target)
		}
	}
	if err := guarded.Check("HTTPS://example.org/hook?a=b"); err != nil {
		t.Error(err)
	}
}

func listen(t *testing.T, handler http.HandlerFunc) (url string, connections *atomic.Int32) {
	connections = new(atomic.Int32)
	server := httptest.NewUnstartedServer(handler)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	return server.URL, connections
}

func TestLoopbackIsNeverConnectedToUnlessAllowed(t *testing.T) {
	url, connections := listen(t, func(http.ResponseWriter, *http.Request) {})
	for _, target := range []string{url, strings.Replace(url, "127.0.0.1", "localhost", 1)} {
		if err := NewSender(false).Send(t.Context(), target, NewKey(), sample); err == nil || !strings.Contains(err.Error(), "not public") {
			t.Errorf("%s: %v", target, err)
		}
	}
	if err := NewSender(true).Send(t.Context(), url, NewKey(), sample); err != nil || connections.Load() != 1 {
		t.Errorf("%d connections, want only the allowed one: %v", connections.Load(), err)
	}
}

func TestARedirectIsAFailureAndIsNotFollowed(t *testing.T) {
	elsewhere, connections := listen(t, func(http.ResponseWriter, *http.Request) {})
	url, _ := listen(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP)
	if err := NewSender(true).Send(t.Context(), url, NewKey(), sample); err == nil || !strings.Contains(err.Error(), "307") || connections.Load() != 0 {
		t.Errorf("%d connections elsewhere: %v", connections.Load(), err)
	}
}

func TestTheOfficialLibraryAcceptsOnlyTheRightKey(t *testing.T) {
	key := NewKey()
	verifier, err := standard.NewWebhook(key.Secret())
	if err != nil {
		t.Fatal(err)
	}
	url, _ := listen(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); verifier.Verify(body, r.Header) != nil {
			http.Error(w, "inner secret", http.StatusUnauthorized)
		}
	})
	sender := NewSender(true)
	if err := sender.Send(t.Context(), url, key, sample); err != nil {
		t.Error(err)
	}
	if err := sender.Send(t.Context(), url, NewKey(), sample); err == nil || err.Error() != "the receiver answered with status 401" {
		t.Errorf("with another key: %v", err)
	}
}
