//! Commit statuses on GitHub, GitLab and Gitea.

use bowline_api::notification::Service;
use serde_json::{Value, json};
use url::Url;

use crate::Notice;

/// The repository's web address, from any that it can be cloned from.
pub(crate) fn repository(address: &str) -> Option<Url> {
    let scp_form = || address.split_once('@')?.1.split_once(':').map(|(host, path)| format!("ssh://{host}/{path}"));
    let url = Url::parse(&if address.contains("://") { address.to_owned() } else { scp_form()? }).ok()?;
    let path = url.path().trim_matches('/').trim_end_matches(".git");
    let origin = match url.scheme() {
        "ssh" => format!("https://{}", url.host_str()?),
        _ => url.origin().ascii_serialization(),
    };
    Url::parse(&format!("{origin}/{path}")).ok().filter(|_| path.contains('/') || path.parse::<u64>().is_ok())
}

pub(crate) fn endpoint(service: Service, repository: &Url, commit: &str) -> Url {
    let (mut url, path) = (repository.clone(), repository.path().trim_start_matches('/'));
    let api = match service {
        Service::Gitlab => format!("api/v4/projects/{}", path.replace('/', "%2F")),
        Service::Github if url.host_str() == Some("github.com") => {
            let _ = url.set_host(Some("api.github.com"));
            format!("repos/{path}")
        }
        Service::Github => format!("api/v3/repos/{path}"),
        // Gitea may be served below a path of its own.
        _ => {
            let start = path.rmatch_indices('/').nth(1).map_or(0, |(slash, _)| slash + 1);
            format!("{}api/v1/repos/{}", &path[..start], &path[start..])
        }
    };
    url.set_path(&format!("{api}/statuses/{commit}"));
    url
}

/// It has the name that Flux gives it, which a branch's protection may require.
pub(crate) fn body(service: Service, notice: &Notice, provider_uid: &str) -> Value {
    let provider = provider_uid.split('-').next().unwrap_or_default();
    let name = format!("{}/{}/{provider}", notice.subject.kind, notice.subject.name).to_lowercase();
    let words = notice.reason.chars().flat_map(|c| c.is_uppercase().then_some(' ').into_iter().chain(c.to_lowercase()));
    let description: String = words.take(140).collect();
    let (state, name_key) = match (notice.is_error(), service) {
        (false, Service::Gitlab) => ("success", "name"),
        (true, Service::Gitlab) => ("failed", "name"),
        (false, _) => ("success", "context"),
        (true, _) => ("failure", "context"),
    };
    json!({"state": state, name_key: name, "description": description.trim()})
}
