package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/pattern"
)

// Loss is what goes with an object that is deleted, and the safe order of steps. The zero value is none.
type Loss struct {
	Reason, Steps string
}

const copyFirst = "copy or move what it holds, and then remove it in a change of its own"

// LossOf says what goes with an object that is deleted.
func (c *Catalog) LossOf(o *object.Object) Loss {
	traits := c.Traits(o.ID)
	switch _, isBuiltin := Builtin().Lookup(o.Group, o.Kind); {
	case traits.Loss != "" && (traits.Loses == nil || traits.Loses(o.Content)):
		return Loss{traits.Loss, cmp.Or(traits.SafeRemoval, copyFirst)}
	case !isBuiltin && holdsData(o) && !outlivesResource(o):
		return Loss{"it holds data, which its operator deletes or leaves behind", copyFirst}
	}
	return Loss{}
}

// No schema says that a kind holds data, and there are too many operators to list. So its name and its spec must tell.
var (
	isStoreKind = pattern.Matcher(`(Database|Bucket|BucketClaim|Volume|Topic|Disk|File[sS]ystem|BlockPool|` +
		`Snapshot(Content)?|CephObjectStore|(Storage|Database)Account|(DB|SQL|Database|RDS)(Instance|Cluster|Server)|` +
		`(^|DB|Query)Table|Dataset|^(SQS)?Queue|^Stream|CryptoKey)$`)
	engines = `postgres(ql)?|pg|mysql|maria(db)?|mongo(db)?|redis|valkey|cassandra|scylla|elasticsearch|opensearch|` +
		`clickhouse|kafka|rabbitmq|etcd|innodb|xtradb|cockroach(db)?|crdb|tidb|ceph|minio|rds|sql|docdb|` +
		`elasticache|redshift|neptune|spanner|bigtable|alloydb|filestore`
	// isEngineKind matches kinds such as PostgresCluster, and not PostgresUser.
	isEngineKind = pattern.Matcher(`(?i)(` + engines +
		`)(cluster|instance|installation|community|datacenter|replication|failover)?$`)
	// isStoreOfGroup matches "group/Kind" where the kind alone says too little. Cluster API's Cluster is a whole one.
	isStoreOfGroup = pattern.Matcher(`(^|\.)(dbfor)?(` + engines +
		`)\..*/(Cluster|Instance|(Flexible)?Server|Tenant|Domain|ReplicationGroup)$|` +
		`^(storage\..*/Account|kms\..*/Key|ecr\..*/Repository|cluster\.x-k8s\.io/Cluster)$`)
	// describesOthers matches the groups whose resources only point at a store, or carry the spec of one.
	describesOthers = pattern.Matcher(
		`(fluxcd\.io|argoproj\.io|tekton\.dev|open-cluster-management\.io|kyverno\.io|gatekeeper\.sh)$`)
)

func holdsData(o *object.Object) bool {
	if describesOthers(o.Group) {
		return false
	}
	return isStoreKind(o.Kind) || isEngineKind(o.Kind) || isStoreOfGroup(o.Group+"/"+o.Kind) ||
		asksForStorage("spec", o.Content["spec"])
}

// asksForStorage reports whether a field has the template of a claim, or a size of storage, at any depth.
func asksForStorage(key string, value any) bool {
	fields, items := object.Map(value), object.List(value)
	switch lower := strings.ToLower(key); {
	case len(fields)+len(items) == 0 || key == "ephemeral" || fields["enabled"] == false:
		return false
	case strings.Contains(lower, "volumeclaimtemplate"), strings.HasSuffix(lower, "volumeclaimspec"),
		key == "dataVolumeTemplates":
		return true
	case (key == "storage" || key == "persistence") && (fields["size"] != nil || fields["storage"] != nil):
		return true
	case key == "requests" && fields["storage"] != nil, fields["type"] == "persistent-claim":
		return true
	}
	for name, field := range fields {
		if asksForStorage(name, field) {
			return true
		}
	}
	return slices.ContainsFunc(items, func(item any) bool { return asksForStorage(key, item) })
}

// outlivesResource knows how Crossplane, Config Connector, ACK and CloudNativePG are told to keep what a resource made.
func outlivesResource(o *object.Object) bool {
	spec, annotations := object.Map(o.Content, "spec"), object.Map(o.Content, "metadata", "annotations")
	if policies := object.List(spec, "managementPolicies"); policies != nil {
		if !slices.Contains(policies, any("*")) && !slices.Contains(policies, any("Delete")) {
			return true
		}
	}
	isCloudNativePG := o.Group == "postgresql.cnpg.io" && o.Kind == "Database"
	return spec["deletionPolicy"] == "Orphan" || isCloudNativePG && spec["databaseReclaimPolicy"] != "delete" ||
		annotations["cnrm.cloud.google.com/deletion-policy"] == "abandon" ||
		annotations["services.k8s.aws/deletion-policy"] == "retain"
}
