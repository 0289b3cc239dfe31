package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/radialine/radialine/internal/fault"
)

// scopes is a bit set of permissions.
type scopes uint8

const (
	scopePredict scopes = 1 << iota
	scopeTrain
	scopeMonitor
	scopeFeedback
	scopeAdmin

	public scopes = 0
	anyKey        = scopePredict | scopeTrain | scopeMonitor | scopeFeedback
)

// listScopeNames returns the names of the scopes, in the order of their bits.
func listScopeNames() []string { return []string{"predict", "train", "monitor", "feedback", "admin"} }

func (s scopes) String() string {
	var names []string
	for bit, name := range listScopeNames() {
		if s&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " or ")
}

// Keys is a set of API keys. It holds only their digests, so that it cannot leak a key.
type Keys []key

type key struct {
	digest [sha256.Size]byte
	scope  scopes
}

// ParseKeys reads scope:key entries, separated by commas or newlines. Lines that start with # are
// skipped. A key listed under several scopes has them all. Errors never quote the text.
func ParseKeys(text string) (Keys, error) {
	var keys Keys
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		for entry := range strings.SplitSeq(strings.TrimSuffix(line, ","), ",") {
			name, secret, _ := strings.Cut(entry, ":")
			secret = strings.TrimSpace(secret)
			bit := slices.Index(listScopeNames(), strings.TrimSpace(name))
			if bit < 0 || secret == "" {
				return nil, fmt.Errorf("entry %d is not scope:key, where the scope is %v", len(keys)+1, anyKey|scopeAdmin)
			}
			// Whitespace means that a comment or the next entry has become part of the key.
			if strings.ContainsFunc(secret, unicode.IsSpace) {
				return nil, fmt.Errorf("the key of entry %d contains a space; separate entries with commas, and put a # comment on its own line", len(keys)+1)
			}
			keys = append(keys, key{digest: sha256.Sum256([]byte(secret)), scope: 1 << bit})
		}
	}
	return keys, nil
}

// authorize requires a key with the scope admin or one of the accepted scopes.
func (keys Keys) authorize(r *http.Request, accepted scopes) error {
	if accepted == public {
		return nil
	}
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return fault.New(fault.Unauthenticated, `this server needs an API key; send it as "Authorization: Bearer KEY"`)
	}
	granted := keys.lookupScopes(strings.TrimSpace(secret))
	if granted == 0 {
		return fault.New(fault.Unauthenticated, "the API key is not one of this server's --api-keys")
	}
	accepted |= scopeAdmin
	if granted&accepted == 0 {
		return fault.New(fault.Forbidden, "this route needs a key with the scope %v", accepted)
	}
	return nil
}

// lookupScopes compares secret with every key, in constant time.
func (keys Keys) lookupScopes(secret string) scopes {
	digest := sha256.Sum256([]byte(secret))
	var granted scopes
	for i := range keys {
		granted |= keys[i].scope * scopes(subtle.ConstantTimeCompare(digest[:], keys[i].digest[:]))
	}
	return granted
}
