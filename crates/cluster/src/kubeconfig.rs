//! A kubeconfig that someone else wrote. Only listed fields reach the client, so it runs nothing and reads no file.

use bowline_manifest::yaml;
use serde_json::{Map, Value, json};

const CLUSTER_FIELDS: [&str; 6] = [
    "certificate-authority-data",
    "disable-compression",
    "insecure-skip-tls-verify",
    "proxy-url",
    "server",
    "tls-server-name",
];
const USER_FIELDS: [&str; 5] = ["client-certificate-data", "client-key-data", "password", "token", "username"];

/// Whether a kubeconfig may turn off the check of the server's certificate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum InsecureTls {
    #[default]
    Refused,
    Allowed,
}

/// No variant holds a value from the file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum KubeconfigError {
    #[error("it is not one YAML or JSON mapping")]
    Syntax,
    #[error("it has no {0}")]
    Missing(&'static str),
    #[error("its {section} has the field {field}, which is not allowed: {}", remedy(field))]
    Refused { section: &'static str, field: String },
    #[error("its server must be an https:// URL without a user name or query")]
    Server,
    #[error("its proxy-url must be an http:// or https:// URL: SOCKS proxies are not implemented")]
    Proxy,
    #[error("its certificates, key, token or proxy-url cannot be used; check that each is whole and correctly encoded")]
    Unusable,
}

fn remedy(field: &str) -> &'static str {
    match field {
        "exec" | "auth-provider" => "the controller runs no plugin; give a token or a client certificate",
        "certificate-authority" | "client-certificate" | "client-key" | "tokenFile" => {
            "the controller reads no file; `kubectl config view --flatten --minify` inlines certificates, and a token \
             goes in `token`"
        }
        "as" | "as-uid" | "as-groups" | "as-user-extra" => "name the account in serviceAccountName",
        "insecure-skip-tls-verify" => {
            "give certificate-authority-data, or run the controller with --insecure-kubeconfig-tls"
        }
        _ => "remove it",
    }
}

/// The current context's cluster and user, as a kubeconfig of their own.
pub(crate) fn sanitize(bytes: &[u8], tls: InsecureTls) -> Result<Value, KubeconfigError> {
    // The parser's message may quote the text.
    let documents = yaml::parse_json("kubeconfig", bytes).map_err(|_| KubeconfigError::Syntax)?;
    let [(file @ Value::Object(_), _)] = documents.as_slice() else { return Err(KubeconfigError::Syntax) };
    let find = |list: &str, name: &Value, section: &str| {
        let entry = file[list].as_array()?.iter().find(|entry| name.is_string() && entry["name"] == *name)?;
        Some(entry[section].as_object().cloned().unwrap_or_default())
    };
    let context = find("contexts", &file["current-context"], "context");
    let context = Value::Object(context.ok_or(KubeconfigError::Missing("context that current-context names"))?);
    let cluster = find("clusters", &context["cluster"], "cluster");
    let cluster = cluster.ok_or(KubeconfigError::Missing("cluster that the current context names"))?;
    let user = find("users", &context["user"], "user");
    let user = user.ok_or(KubeconfigError::Missing("user that the current context names"))?;

    let (cluster, user) = (select(cluster, "cluster", &CLUSTER_FIELDS)?, select(user, "user", &USER_FIELDS)?);
    if tls == InsecureTls::Refused && !cluster["insecure-skip-tls-verify"].is_null() {
        return Err(KubeconfigError::Refused { section: "cluster", field: "insecure-skip-tls-verify".into() });
    }
    if cluster["proxy-url"].as_str().is_some_and(|url| url.starts_with("socks")) {
        return Err(KubeconfigError::Proxy);
    }
    let server = cluster["server"].as_str().and_then(|server| server.parse::<http::Uri>().ok());
    let is_plain =
        |url: &http::Uri| url.query().is_none() && url.authority().is_some_and(|it| !it.as_str().contains('@'));
    server.filter(|url| url.scheme_str() == Some("https") && is_plain(url)).ok_or(KubeconfigError::Server)?;
    Ok(json!({
        "current-context": "only",
        "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only", "namespace": context["namespace"].as_str()}}],
        "clusters": [{"name": "only", "cluster": cluster}],
        "users": [{"name": "only", "user": user}],
    }))
}

fn select(mut fields: Map<String, Value>, section: &'static str, allowed: &[&str]) -> Result<Value, KubeconfigError> {
    // Tools write fields that are not set in each of these ways.
    let unset = [Value::Null, json!(false), json!(""), json!([]), json!({})];
    fields.retain(|field, value| field != "extensions" && !unset.contains(value));
    // Go's decoder takes base64 that is broken into lines.
    for (_, value) in fields.iter_mut().filter(|(field, _)| field.ends_with("-data")) {
        if let Value::String(text) = value {
            text.retain(|it| it != '\n' && it != '\r');
        }
    }
    // A line that was broken in two makes a key of a credential.
    let shown = |field: &str| if field.len() <= 24 { field.to_owned() } else { "with a long name".to_owned() };
    match fields.keys().find(|field| !allowed.contains(&field.as_str())) {
        Some(field) => Err(KubeconfigError::Refused { section, field: shown(field) }),
        None => Ok(fields.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kubeconfig(cluster: &str, user: &str) -> String {
        format!(
            "current-context: b
contexts: [{{name: a, context: {{cluster: a, user: a}}}}, {{name: b, context: {{cluster: b, user: b}}}}]
clusters: [{{name: a, cluster: {{certificate-authority: a.crt}}}}, {{name: b, cluster: {{{cluster}}}}}]
users: [{{name: a, user: {{exec: {{command: a}}}}}}, {{name: b, user: {{{user}}}}}]
"
        )
    }

    const SERVER: &str = "server: 'https://cluster.example:6443'";

    fn refusal(text: &str) -> String {
        sanitize(text.as_bytes(), InsecureTls::Refused).unwrap_err().to_string()
    }

    #[test]
    fn only_the_current_context_is_taken() {
        let text = kubeconfig(
            &format!("{SERVER}, insecure-skip-tls-verify: false"),
            r#"client-key-data: "a\nb", as-user-extra: {}"#,
        );
        let clean = sanitize(text.as_bytes(), InsecureTls::Refused).unwrap();
        assert_eq!(clean["users"], json!([{"name": "only", "user": {"client-key-data": "ab"}}]));
        assert_eq!(clean["clusters"], json!([{"name": "only", "cluster": {"server": "https://cluster.example:6443"}}]));
    }

    #[test]
    fn plugins_files_and_unknown_fields_are_refused_by_name() {
        for field in ["exec", "auth-provider", "tokenFile", "client-certificate", "client-key", "as", "novel"] {
            let message = refusal(&kubeconfig(SERVER, &format!("token: hush, {field}: hush")));
            assert!(message.contains(&format!("field {field},")) && !message.contains("hush"), "{message}");
        }
        for field in ["certificate-authority", "insecure-skip-tls-verify"] {
            assert!(refusal(&kubeconfig(&format!("{SERVER}, {field}: true"), "")).contains(&format!("field {field},")));
        }
        let insecure = kubeconfig(&format!("{SERVER}, insecure-skip-tls-verify: true"), "");
        assert!(sanitize(insecure.as_bytes(), InsecureTls::Allowed).is_ok());
    }

    #[test]
    fn bad_input_is_described_and_not_quoted() {
        for server in ["http://cluster.example", "https://me:hush@cluster.example", "https://cluster.example?hush", ""]
        {
            assert_eq!(refusal(&kubeconfig(&format!("server: '{server}'"), "")), KubeconfigError::Server.to_string());
        }
        for text in ["", "hush", "a: b: hush", "[hush]", "a: b\n---\nc: d"] {
            assert_eq!(refusal(text), KubeconfigError::Syntax.to_string());
        }
        assert!(refusal("contexts: [{}]").contains("current-context"));
        assert!(refusal(&kubeconfig(SERVER, "").replace("user: b", "user: c")).contains("no user"));
    }
}
