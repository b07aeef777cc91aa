//! `bowline create tenant`

use bowline_manifest::Object;
use serde_json::json;

use crate::globals::Globals;
use crate::operands::{One, namespace_name, object_name};
use crate::output;
use crate::session::Session;

const TENANT_LABEL: &str = "toolkit.fluxcd.io/tenant";
const RBAC: &str = "rbac.authorization.k8s.io";

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    tenant: One,
    /// A namespace that belongs to the tenant; may be repeated
    #[arg(long, required = true, value_name = "NAMESPACE", value_delimiter = ',', value_parser = namespace_name)]
    with_namespace: Vec<String>,
    /// The ClusterRole that the tenant gets within each of its namespaces
    #[arg(long, value_name = "NAME", default_value = "cluster-admin", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    cluster_role: String,
    /// The ServiceAccount to make in each namespace [default: the tenant's name]
    #[arg(long, value_name = "NAME", value_parser = object_name)]
    with_service_account: Option<String>,
    /// Leave the namespaces themselves alone; they must exist
    #[arg(long)]
    skip_namespace: bool,
}

impl Args {
    pub(super) fn run(&self, common: &super::Args, globals: &Globals) -> anyhow::Result<()> {
        let mut objects = Vec::new();
        for manifest in self.with_namespace.iter().flat_map(|namespace| self.manifests(namespace)) {
            let mut object = Object::new(manifest)?;
            common.label.iter().for_each(|(key, value)| object.set_label(key, value));
            object.set_label(TENANT_LABEL, &self.tenant.name);
            objects.push(object);
        }
        if common.export {
            return output::print_documents(objects.iter().map(Object::json));
        }
        Session::run(globals, async |session| {
            for object in &objects {
                // The role of a binding cannot be changed.
                if let Some(live) = session.find_object(&object.id()).await?
                    && live.json()["roleRef"] != object.json()["roleRef"]
                {
                    session.delete(&live).await?;
                }
                output::success(format_args!("{} applied", session.apply(object).await?.id()));
            }
            Ok(())
        })
    }

    fn manifests(&self, namespace: &str) -> impl Iterator<Item = serde_json::Value> {
        let tenant = &self.tenant.name;
        let account = self.with_service_account.as_ref().unwrap_or(tenant);
        let manifests = [
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}),
            json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": account, "namespace": namespace}}),
            json!({
                "apiVersion": format!("{RBAC}/v1"),
                "kind": "RoleBinding",
                "metadata": {"name": format!("{tenant}-reconciler"), "namespace": namespace},
                "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": self.cluster_role},
                "subjects": [
                    {"apiGroup": RBAC, "kind": "User", "name": format!("gotk:{namespace}:reconciler")},
                    {"kind": "ServiceAccount", "name": account, "namespace": namespace},
                ],
            }),
        ];
        manifests.into_iter().skip(usize::from(self.skip_namespace))
    }
}
