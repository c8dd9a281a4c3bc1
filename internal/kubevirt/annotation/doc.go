// Package annotation reads and writes Evacuator's annotations on a VMI. They are
// all that passes between the infra admin and a tenant: the request asks for an
// evacuation, and the status says how far it has come.
package annotation
