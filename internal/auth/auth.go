// Package auth says what a token is and what it allows. Secrets are never stored, only their hashes.
package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"treecms/internal/fault"
)

// Role is a set of rights. Each role includes those before it.
type Role int

// The roles. None is what a caller has in a forest that is closed to them.
const (
	None Role = iota
	Read
	Preview
	Edit
	Publish
	Admin
)

var roleNames = []string{"NONE", "READ", "PREVIEW", "EDIT", "PUBLISH", "ADMIN"}

func (r Role) String() string { return roleNames[r] }

// ParseRole reads a role's name in any letter case.
func ParseRole(name string) (Role, error) {
	if i := slices.Index(roleNames, strings.ToUpper(name)); i > 0 {
		return Role(i), nil
	}
	return None, fault.New(fault.Invalid, "%q is not a role: use one of %s", name, strings.Join(roleNames[1:], ", "))
}

// Token is what the catalogue knows of a secret. The nil *Token is the anonymous caller.
type Token struct {
	ID         string
	Hash       string
	Name       string // also the author of what it writes
	Role       Role
	Forest     uuid.UUID // the only forest that it opens, or nil for all
	ForestName string
	Created    time.Time
	Expires    time.Time // zero for never
}

// NewSecret returns a secret with 128 random bits.
func NewSecret() string { return "tcms_" + strings.ToLower(rand.Text()) }

// Digest returns the ID and the hash of the token with a secret.
func Digest(secret string) (id, hash string) {
	sum := sha256.Sum256([]byte(secret))
	hash = hex.EncodeToString(sum[:])
	return hash[:16], hash
}

// Accepts reports whether a secret with this hash opens the token at the given time.
func (t *Token) Accepts(hash string, now time.Time) bool {
	return t != nil && subtle.ConstantTimeCompare([]byte(hash), []byte(t.Hash)) == 1 && (t.Expires.IsZero() || now.Before(t.Expires))
}

// RoleIn returns the token's role in a forest. The nil UUID stands for the server as a whole.
func (t *Token) RoleIn(forest uuid.UUID, public bool) Role {
	switch {
	case t != nil && (t.Forest == uuid.Nil || t.Forest == forest):
		return t.Role
	case public:
		return Read
	default:
		return None
	}
}

// Refusal is the error for a caller who lacks a role. It does not tell whether the thing asked for exists.
func (t *Token) Refusal(need Role) error {
	if t == nil {
		return fault.New(fault.Unauthenticated, "this needs a token with the %s role", need)
	}
	if t.Role >= need {
		return fault.New(fault.Forbidden, "this token is only for the forest %q", t.ForestName)
	}
	return fault.New(fault.Forbidden, "this needs the %s role, and the token has %s", need, t.Role)
}
