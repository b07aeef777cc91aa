//! Git's packet lines, and the pack that travels inside them.

use std::io::{self, BufRead, Read};

use gix_packetline::PacketLineRef;
use gix_packetline::decode::{PacketLineOrWantedSize, hex_prefix};

use crate::{Error, ErrorKind};

/// A request under construction.
#[derive(Default)]
pub(super) struct Request(pub(super) Vec<u8>);

impl Request {
    /// `text` must fit a packet, which holds just under 64 KiB.
    pub(super) fn line(&mut self, text: &str) {
        self.0.extend(format!("{:04x}{text}\n", text.len() + 5).bytes());
    }

    pub(super) fn delimiter(&mut self) {
        self.0.extend(b"0001");
    }

    pub(super) fn flush(&mut self) {
        self.0.extend(b"0000");
    }
}

pub(super) struct Packets<R> {
    input: R,
    packet: Vec<u8>,
}

impl<R: Read> Packets<R> {
    pub(super) fn new(input: R) -> Self {
        Self { input, packet: Vec::new() }
    }

    /// The next line of text, or `None` at the end of a section. Input that ends before that is an error.
    pub(super) fn line(&mut self) -> Result<Option<String>, Error> {
        let text = |packet: &[u8]| String::from_utf8_lossy(packet.strip_suffix(b"\n").unwrap_or(packet)).into_owned();
        Ok(self.advance()?.then(|| text(&self.packet)))
    }

    /// The rest of the input, for a server that sends its pack bare.
    pub(super) fn into_inner(self) -> R {
        self.input
    }

    /// The rest of the input, for a server that interleaves its pack with messages.
    pub(super) fn into_side_band(self) -> SideBand<R> {
        SideBand { position: self.packet.len(), packets: self }
    }

    /// Reads a packet, and says whether it has data.
    fn advance(&mut self) -> Result<bool, Error> {
        let mut prefix = [0; 4];
        self.input.read_exact(&mut prefix)?;
        let length = match hex_prefix(&prefix) {
            Ok(PacketLineOrWantedSize::Wanted(length)) => length,
            Ok(PacketLineOrWantedSize::Line(PacketLineRef::Data(_))) | Err(_) => {
                return Err(Error::corrupt("the server's answer is not in Git's protocol"));
            }
            Ok(PacketLineOrWantedSize::Line(_)) => return Ok(false),
        };
        self.packet.resize(length.into(), 0);
        self.input.read_exact(&mut self.packet)?;
        match self.packet.as_slice() {
            [b'E', b'R', b'R', b' ', message @ ..] | [ERROR_BAND, message @ ..] => {
                let message = String::from_utf8_lossy(message.trim_ascii());
                Err(Error::new(ErrorKind::Server, format!("the server said \"{message}\"; check its log")))
            }
            _ => Ok(true),
        }
    }
}

const DATA_BAND: u8 = 1;
const PROGRESS_BAND: u8 = 2;
const ERROR_BAND: u8 = 3;

pub(super) struct SideBand<R> {
    packets: Packets<R>,
    position: usize,
}

impl<R: Read> BufRead for SideBand<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.position >= self.packets.packet.len() && self.packets.advance()? {
            self.position = match self.packets.packet.first() {
                Some(&DATA_BAND) => 1,
                Some(&PROGRESS_BAND) | None => self.packets.packet.len(),
                Some(_) => return Err(Error::corrupt("the pack arrived on an unknown channel").into()),
            };
        }
        Ok(self.packets.packet.get(self.position..).unwrap_or_default())
    }

    fn consume(&mut self, amount: usize) {
        self.position += amount;
    }
}

impl<R: Read> Read for SideBand<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        read_buffered(self, buffer)
    }
}

/// `Read::read` for a type that is a `BufRead` first.
pub(super) fn read_buffered(input: &mut impl BufRead, buffer: &mut [u8]) -> io::Result<usize> {
    let count = input.fill_buf()?.read(buffer)?;
    input.consume(count);
    Ok(count)
}
