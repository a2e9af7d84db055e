package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"treecms/internal/fault"
)

const (
	// Timeout bounds one attempt to deliver a message.
	Timeout = 15 * time.Second
	// MaxURL bounds a URL, in bytes.
	MaxURL = 2048

	maxResponse = 64 << 10
)

// Sender delivers messages. It is safe for concurrent use.
type Sender struct {
	client       *http.Client
	allowPrivate bool
}

// NewSender returns a sender. With allowPrivate it also connects to private, loopback and link-local addresses.
func NewSender(allowPrivate bool) *Sender {
	dialer := &net.Dialer{}
	if !allowPrivate {
		dialer.Control = refusePrivate
	}
	return &Sender{allowPrivate: allowPrivate, client: &http.Client{
		Transport: &http.Transport{
			DialContext:            dialer.DialContext,
			TLSHandshakeTimeout:    Timeout,
			IdleConnTimeout:        30 * time.Second,
			MaxResponseHeaderBytes: maxResponse,
			DisableCompression:     true,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       Timeout,
	}}
}

// Close drops the connections that are kept for later messages.
func (s *Sender) Close() { s.client.CloseIdleConnections() }

// Check refuses a URL that Send is sure to refuse. It resolves no name.
func (s *Sender) Check(target string) error {
	if len(target) > MaxURL {
		return fault.New(fault.Invalid, "the URL has %d bytes; the limit is %d", len(target), MaxURL)
	}
	parsed, err := url.Parse(target)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" {
		return fault.New(fault.Invalid, "%.200q is not a URL that starts with http:// or https:// and a host", target)
	}
	if address, err := netip.ParseAddr(parsed.Hostname()); err == nil && !s.allowPrivate && !public(address) {
		return fault.New(fault.Invalid, "%v", errNotPublic)
	}
	return nil
}

// Send makes one attempt, which succeeds if the status is 2xx. The error is fit for whoever gave the URL.
func (s *Sender) Send(ctx context.Context, target string, key Key, m Message) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(m.Body))
	if err != nil {
		return describe(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "TreeCMS")
	key.sign(request.Header, m, time.Now())
	response, err := s.client.Do(request)
	if err != nil {
		return describe(err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxResponse) // only so that the connection can be used again
	switch response.StatusCode / 100 {
	case 2:
		return nil
	case 3:
		return fmt.Errorf("the receiver answered with status %d, and redirects are not followed", response.StatusCode)
	default:
		return fmt.Errorf("the receiver answered with status %d", response.StatusCode)
	}
}

// describe leaves out the URL, which may hold a secret, and the addresses of the server's own network.
func describe(err error) error {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("the host %q could not be resolved", lookup.Name)
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		if request.Timeout() {
			return fmt.Errorf("the receiver did not answer within %v", Timeout)
		}
		err = request.Err
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		err = network.Err
	}
	return fmt.Errorf("the request failed: %.200s", err.Error())
}
