//! `@ytt:ip`. As in Go, an IPv4 address written as IPv6 is IPv4.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use bowline_starlark::Value;

use super::{Parsed, getter, unary};

pub(super) fn module() -> Value {
    let parse_addr = unary("ip.parse_addr", |text| {
        Ok(address(text.to_text().parse().map_err(|_| format!("invalid IP address: {text}"))?))
    });
    let parse_cidr =
        unary(
            "ip.parse_cidr",
            |text| Ok(cidr(&text.to_text()).ok_or_else(|| format!("invalid CIDR address: {text}"))?),
        );
    crate::structure::module("ip", [parse_addr, parse_cidr])
}

fn address(address: IpAddr) -> Value {
    let address = address.to_canonical();
    let fields = [
        getter("ip.addr.is_ipv4", move || Ok(address.is_ipv4().into())),
        getter("ip.addr.is_ipv6", move || Ok(address.is_ipv6().into())),
        getter("ip.addr.string", move || Ok(address.to_string().into())),
    ];
    Parsed::value("@ytt:ip.addr", fields)
}

/// The address, and its network.
fn cidr(text: &str) -> Option<Value> {
    let (host, prefix) = text.split_once('/').filter(|(_, prefix)| !prefix.starts_with('+'))?;
    let host: IpAddr = host.parse().ok()?;
    let width = |address: IpAddr| if address.is_ipv4() { Ipv4Addr::BITS } else { Ipv6Addr::BITS };
    let free_bits = width(host).checked_sub(prefix.parse().ok()?)?;
    let first = match host {
        IpAddr::V4(host) => IpAddr::V4(host & Ipv4Addr::from_bits(u32::MAX.unbounded_shl(free_bits))),
        IpAddr::V6(host) => (host & Ipv6Addr::from_bits(u128::MAX.unbounded_shl(free_bits))).to_canonical(),
    };
    let fields = [
        getter("ip.net.addr", move || Ok(address(first))),
        getter("ip.net.string", move || Ok(format!("{first}/{}", width(first) - free_bits).into())),
    ];
    Some(Value::tuple(vec![address(host), Parsed::value("@ytt:ip.net", fields)]))
}
