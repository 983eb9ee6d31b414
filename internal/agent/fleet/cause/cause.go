// Package cause names why a hub or a spoke is not yet as it should be. A
// cause is an error that becomes the reason and message of a condition.
package cause

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Reason is a condition's reason.
type Reason string

// Reasons that pass by themselves.
const (
	WaitingForHub     Reason = "WaitingForHub"
	WaitingForOverlay Reason = "WaitingForOverlay"
	WaitingForUser    Reason = "WaitingForBootstrapSecret"
	Registering       Reason = "Registering"
	Removing          Reason = "Removing"
)

// Reasons that someone has to act on.
const (
	InvalidSpec       Reason = "InvalidSpec"
	SecretMissing     Reason = "SecretMissing"
	KeyMissing        Reason = "SecretKeyMissing"
	ContextMissing    Reason = "ContextMissing"
	InvalidKubeconfig Reason = "InvalidKubeconfig"
	UnsafeKubeconfig  Reason = "UnsafeKubeconfig"
	BadCA             Reason = "BadCA"
	NoEndpoint        Reason = "NoEndpoint"
	NoToken           Reason = "TokenUnavailable"
	TokenRefused      Reason = "TokenRefused"
	Forbidden         Reason = "Forbidden"
	Unreachable       Reason = "Unreachable"
	Conflict          Reason = "Conflict"
	NameTaken         Reason = "NameTaken"
	Denied            Reason = "Denied"
	Unavailable       Reason = "Unavailable"
	Blocked           Reason = "Blocked"
	Failed            Reason = "Failed"
)

// Passing reports whether the reason is a step on the way, and no fault.
func (r Reason) Passing() bool {
	switch r {
	case WaitingForHub, WaitingForOverlay, WaitingForUser, Registering, Removing:
		return true
	}
	return false
}

type reasoned struct {
	error
	reason Reason
}

// New returns an error with a reason. It must never be given a credential.
func New(reason Reason, format string, args ...any) error {
	return reasoned{fmt.Errorf(format, args...), reason}
}

// Of returns the reason that an error was given, or the one that its type implies.
func Of(err error) Reason {
	if given, ok := errors.AsType[reasoned](err); ok {
		return given.reason
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, network := errors.AsType[net.Error](err)
	switch {
	case untrusted:
		return BadCA
	case apierrors.IsUnauthorized(err):
		return TokenRefused
	case apierrors.IsForbidden(err):
		return Forbidden
	case network, apierrors.IsTimeout(err), apierrors.IsServiceUnavailable(err):
		return Unreachable
	}
	return Failed
}
