// Package usercluster is the hub's reconciler of UserClusters.
//
// Each user cluster needs some objects, such as CRDs and policies. If the
// UserCluster has a kubeconfig, the hub applies them itself and runs the
// cluster's evacuation controllers. If it has spec.manifestWork, the hub puts
// them into a ManifestWork, along with a manager that will run in the cluster.
//
// A second controller reports outages. While no controller is evacuating a
// cluster, it says so in the status annotation of each of that cluster's VMIs
// that has a mark or a request.
//
// A third, which is optional, creates and deletes the UserClusters of Cluster
// API's Clusters.
package usercluster
