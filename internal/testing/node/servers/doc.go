// Package servers holds the tests that run rendered servers, and the agent, on a real node.
package servers
