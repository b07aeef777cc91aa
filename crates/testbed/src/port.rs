//! Loopback ports that stay reserved while their server is down.

use std::fs::{self, File};
use std::net::{Ipv4Addr, SocketAddr};
use std::ops::Range;

use tokio::net::TcpSocket;

use crate::cache_folder;

/// Below the range from which the kernel gives ports to outgoing connections.
const PORTS: Range<u16> = 21_000..23_000;

/// A loopback port that no other user of the testbed takes until this is dropped.
pub struct Port {
    address: SocketAddr,
    _lock: File,
}

impl Port {
    pub fn reserve() -> Self {
        let locks = cache_folder().join("ports");
        fs::create_dir_all(&locks).expect("create the folder of port locks");
        let first = fastrand::u16(PORTS);
        (first..PORTS.end)
            .chain(PORTS.start..first)
            .find_map(|number| {
                let lock = File::create(locks.join(number.to_string())).expect("create a port lock");
                let address = SocketAddr::from((Ipv4Addr::LOCALHOST, number));
                (lock.try_lock().is_ok() && bind(address).is_ok()).then_some(Self { address, _lock: lock })
            })
            .expect("find a free loopback port")
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

pub(crate) fn bind(address: SocketAddr) -> std::io::Result<TcpSocket> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    Ok(socket)
}
