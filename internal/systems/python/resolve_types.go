package python

import (
	"github.com/precast-run/precast/lock"
)

// Request is one install.
type Request struct {
	Environment Environment
	// Installed maps names to versions, and InstalledRequires to requirements.
	Installed         map[string]string
	InstalledRequires map[string][]string
	// Protected names the packages that no wheel may replace.
	Protected []string
	Offers    []Offer
}

// Offer is a wheel that may be installed.
type Offer struct {
	lock.Wheel
	// Owner is the caller's number for whoever brings the wheel.
	Owner int
	// Wanted is set if the wheel must be installed, and clear if it is there to satisfy others.
	Wanted bool
}

// Demand is a requirement, and the way from a wanted wheel to it.
type Demand struct {
	Requirement
	// By is the name and version of the package that has the requirement, or
	// empty for the demand that a wanted wheel be installed.
	By string
	// Owner is that of the wanted wheel, or NoOwner if an installed package has the requirement of itself.
	Owner  int
	parent *Demand
}

// NoOwner is the owner of what the environment itself demands.
const NoOwner = -1

// Reason is why a package cannot be chosen.
type Reason int

// The reasons.
const (
	// Unsatisfied means that nothing meets the one demand.
	Unsatisfied Reason = iota
	// Conflict means that each demand can be met, and not all at once.
	Conflict
	// DirectURL means that the demand names a download.
	DirectURL
	// Shadow means that only replacing a protected package would meet the demand.
	Shadow
	// TooComplex means that the search was given up.
	TooComplex
)

// Failure is a package that cannot be chosen.
type Failure struct {
	Reason  Reason
	Package string
	Demands []*Demand
}
