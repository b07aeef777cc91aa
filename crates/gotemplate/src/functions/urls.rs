//! `urlParse` and `urlJoin`.

use bowline_gostd::url::{Url, User};

use super::Param::{Map as Dict, String as Text};
use super::{Outcome, Table};
use crate::error::bail;
use crate::{Args, Engine, Error, Map, Value};

pub(super) const TABLE: Table = &[("urlParse", &[Text], parse), ("urlJoin", &[Dict], join)];

fn parse(_: &mut Engine, args: Args) -> Outcome {
    let url = Url::parse(args.string(0)).map_err(|cause| Error::new(format!("unable to parse url: {cause}")))?;
    let parts: [(&str, &[u8]); 8] = [
        ("scheme", &url.scheme),
        ("opaque", &url.opaque),
        ("userinfo", &url.user.as_ref().map(User::to_bytes).unwrap_or_default()),
        ("host", &url.host),
        ("hostname", url.hostname()),
        ("path", &url.path.text),
        ("query", url.query.as_deref().unwrap_or_default()),
        ("fragment", &url.fragment.text),
    ];
    Ok(parts.into_iter().map(|(key, part)| (key.into(), part.into())).collect::<Map>().into())
}

fn join(_: &mut Engine, args: Args) -> Outcome {
    let part = |key: &str| match args.map(0).get(key) {
        None => Ok(Vec::new()),
        Some(Value::String(text)) => Ok(text.to_vec()),
        Some(other) => bail!("unable to parse {key} key, must be of type string, but {} found", other.kind_name()),
    };
    let address = [b"proto://", &*part("userinfo")?, b"@host"].concat();
    let address =
        Url::parse(&address).map_err(|cause| Error::new(format!("unable to parse userinfo in dict: {cause}")))?;
    let url = Url {
        scheme: part("scheme")?,
        host: part("host")?,
        path: part("path")?.into(),
        opaque: part("opaque")?,
        user: address.user.filter(|user| !user.to_bytes().is_empty()),
        omits_host: false,
        query: Some(part("query")?).filter(|query| !query.is_empty()),
        fragment: part("fragment")?.into(),
    };
    Ok(url.to_bytes().into())
}
