// Package webhook sends signed HTTP messages, as the Standard Webhooks specification describes them.
//
// A URL comes from a user, so by default a message goes only to a public address. The address is checked
// when the connection is made, after any name is resolved. No redirect is followed and no proxy is used,
// and nothing of a response but its status is passed on.
package webhook

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"strconv"
	"time"
)

// Key signs the messages to one receiver.
type Key []byte

// NewKey returns a key with 256 random bits.
func NewKey() Key {
	key := make(Key, 32)
	_, _ = rand.Read(key) // it never fails
	return key
}

// Secret returns the key in the form that receivers' libraries take.
func (k Key) Secret() string { return "whsec_" + base64.StdEncoding.EncodeToString(k) }

// Message is one event. Its ID is the same in every attempt to deliver it.
type Message struct {
	ID   string
	Body []byte // JSON
}

func (k Key) sign(header http.Header, m Message, now time.Time) {
	timestamp := strconv.FormatInt(now.Unix(), 10)
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(m.ID + "." + timestamp + "."))
	mac.Write(m.Body)
	header.Set("Webhook-Id", m.ID)
	header.Set("Webhook-Timestamp", timestamp)
	header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
}
