//! Git's delta encoding: an object as copies from another, and inserted bytes.

use crate::Error;
use crate::limits::Budget;

pub(super) fn apply<'a>(base: &'a [u8], mut delta: &'a [u8], budget: &mut Budget) -> Result<Vec<u8>, Error> {
    let damaged = || Error::corrupt("the pack holds a damaged delta");
    let (base_size, size) = read_size(&mut delta).zip(read_size(&mut delta)).ok_or_else(damaged)?;
    budget.spend(size as u64)?;
    let mut object = Vec::with_capacity(size);
    while let Some(&command) = delta.split_off_first() {
        let piece = read_piece(command, base, &mut delta).filter(|piece| object.len() + piece.len() <= size);
        object.extend_from_slice(piece.ok_or_else(damaged)?);
    }
    if base.len() == base_size && object.len() == size { Ok(object) } else { Err(damaged()) }
}

fn read_size(delta: &mut &[u8]) -> Option<usize> {
    let mut size = 0;
    for shift in (0..usize::BITS).step_by(7) {
        let byte = *delta.split_off_first()?;
        size |= usize::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Some(size);
        }
    }
    None
}

fn read_piece<'a>(command: u8, base: &'a [u8], delta: &mut &'a [u8]) -> Option<&'a [u8]> {
    if command & 0x80 == 0 {
        return delta.split_off(..usize::from(command)).filter(|inserted| !inserted.is_empty());
    }
    // The low seven bits say which bytes of a four-byte offset and a three-byte length follow.
    let mut fields = 0_u64;
    for index in (0..7).filter(|index| command & (1 << index) != 0) {
        fields |= u64::from(*delta.split_off_first()?) << (8 * index);
    }
    let (offset, length) = (fields as u32 as usize, (fields >> 32) as usize);
    base.get(offset..)?.get(..if length == 0 { 0x10000 } else { length })
}
