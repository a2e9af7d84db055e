package httpapi

import (
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"

	"treecms/internal/gqlserver"
)

// Header values shared by all responses. They have no spare capacity for an append to write into.
var (
	neverStore        = []string{"no-store"}
	revalidateShared  = []string{"public, no-cache"}
	revalidatePrivate = []string{"private, no-cache"}
	varying           = []string{"Accept, Accept-Encoding, Authorization, Origin"}
	noSniffing        = []string{"nosniff"}
	gzipped           = []string{"gzip"}
)

func sendReply(w http.ResponseWriter, r *http.Request, reply gqlserver.Reply) {
	if reply.Stream != nil {
		reply.Stream(w)
		return
	}
	(&response{Reply: reply}).send(w, r)
}

// response is a GraphQL reply or a page, with the other forms of its body once they have been needed.
type response struct {
	gqlserver.Reply
	headers http.Header // in place of a reply's own; shared
	tag     atomic.Pointer[string]
	gzipped atomic.Pointer[[]byte] // empty if compression does not pay
}

func once[T any](slot *atomic.Pointer[T], derive func([]byte) T, body []byte) T {
	if slot.Load() == nil {
		slot.Store(new(derive(body)))
	}
	return *slot.Load()
}

// send sends the response. Only a successful GET may be stored, and is revalidated on every use.
func (p *response) send(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	p.SetHeaders(header)
	if r.Method != http.MethodPost { // no cache stores the answer to a POST unless told to
		header["Vary"] = varying
		header["X-Content-Type-Options"] = noSniffing
		header["Cache-Control"] = cacheControl(r, p.Reply)
		maps.Copy(header, p.headers)
		if p.Reusable {
			tag := once(&p.tag, entityTag, p.Body)
			header["Etag"] = []string{tag}
			if matchesTag(r.Header["If-None-Match"], tag) {
				w.WriteHeader(http.StatusNotModified)
				return
			}
		}
	}
	body := p.Body
	if accepted := r.Header["Accept-Encoding"]; accepted != nil && len(body) >= minCompressedBytes && acceptsGzip(accepted) {
		if smaller := once(&p.gzipped, compress, body); len(smaller) > 0 {
			header["Content-Encoding"], body = gzipped, smaller
		}
	}
	sendBody(w, p.Status, body)
}

func cacheControl(r *http.Request, reply gqlserver.Reply) []string {
	switch {
	case !reply.Reusable:
		return neverStore
	case r.Header["Authorization"] != nil || r.PathValue("key") != "": // a token, or a preview link
		return revalidatePrivate
	default:
		return revalidateShared
	}
}

// entityTag is weak because the compressed and the plain form of a body share it.
func entityTag(body []byte) string {
	hash := sha256.Sum256(body)
	return `W/"` + base64.RawURLEncoding.EncodeToString(hash[:18]) + `"`
}

func matchesTag(ifNoneMatch []string, tag string) bool {
	for candidate := range strings.SplitSeq(strings.Join(ifNoneMatch, ","), ",") {
		candidate = strings.TrimSpace(candidate)
		if candidate == "*" || strings.TrimPrefix(candidate, "W/") == strings.TrimPrefix(tag, "W/") {
			return true
		}
	}
	return false
}

func sendBody(w http.ResponseWriter, status int, body []byte) {
	w.Header()["Content-Length"] = []string{strconv.Itoa(len(body))}
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has gone cannot be told
}
