//! The addresses that credentials are meant for.

use bowline_kluctl::RepoKey;
use bowline_manifest::Glob;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Git,
    Helm,
    Oci,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Realm {
    pub service: Service,
    /// With the port, unless that is the usual one. `*` is any host, over SSH alone: a password is not sent around.
    pub host: String,
    /// A pattern in which `*` stays within a segment and `**` does not. Empty for any path.
    pub path: String,
}

impl Realm {
    /// That of one repository.
    pub fn of_url(service: Service, url: &str) -> Option<Self> {
        let key = RepoKey::of_url(url).ok()?.to_string();
        let (host, path) = key.split_once("://")?.1.split_once('/')?;
        Some(Self { service, host: host.to_owned(), path: path.to_owned() })
    }

    pub fn covers(&self, service: Service, url: &str) -> bool {
        let Some(Self { host, path, .. }) = Self::of_url(service, url) else { return false };
        let is_ssh = service == Service::Git && url.split_once("://").is_none_or(|(scheme, _)| scheme == "ssh");
        let pattern = self.path.to_lowercase();
        let pattern: Vec<_> = pattern.trim_matches('/').trim_end_matches(".git").split('/').collect();
        self.service == service
            && (self.host.eq_ignore_ascii_case(&host) || (matches!(self.host.as_str(), "" | "*") && is_ssh))
            && (self.path.is_empty() || matches(&pattern, &path.split('/').collect::<Vec<_>>()))
    }
}

fn matches(pattern: &[&str], path: &[&str]) -> bool {
    // Which lengths of the path the pattern so far can account for.
    let mut reached = vec![0];
    for segment in pattern {
        let glob = Glob::parse(segment);
        let fits = |at: &usize| path.get(*at).zip(glob.as_ref()).is_some_and(|(name, glob)| glob.matches(name));
        reached = match reached.first() {
            Some(first) if *segment == "**" => (*first..=path.len()).collect(),
            _ => reached.into_iter().filter(fits).map(|at| at + 1).collect(),
        };
    }
    reached.contains(&path.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_goes_only_to_its_own_host_and_paths() {
        let covers = |host: &str, path: &str, url| {
            Realm { service: Service::Git, host: host.into(), path: path.into() }.covers(Service::Git, url)
        };
        assert!(covers("example.com", "", "https://example.com/team/app.git"));
        assert!(covers("example.com", "team/*", "git@example.com:Team/app.git"));
        assert!(covers("example.com", "team/app.git", "https://example.com/team/app"));
        assert!(covers("example.com", "team/**", "https://example.com/team/group/app"));
        assert!(covers("*", "", "ssh://git@example.com/app"));
        assert!(!covers("example.com", "team/*", "https://example.com/team/group/app"));
        assert!(!covers("example.com", "", "https://example.com:8443/app"));
        assert!(!covers("example.com", "", "https://example.com.invalid/app"));
        assert!(!covers("*", "", "https://example.com/app"));
    }
}
