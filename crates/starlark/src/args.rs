use crate::error::bail;
use crate::{Result, Str, Value};

/// The arguments of a call.
#[derive(Clone, Debug, Default)]
pub struct Args {
    pub positional: Vec<Value>,
    pub named: Vec<(Str, Value)>,
}

impl Args {
    pub fn new(positional: Vec<Value>) -> Self {
        Self { positional, named: Vec::new() }
    }

    /// `N` arguments by position, and no others.
    pub fn exactly<const N: usize>(self) -> Result<[Value; N]> {
        self.unnamed::<N, 0>().map(|(required, [])| required)
    }

    /// `R` arguments by position and up to `O` more, and no keywords.
    pub fn unnamed<const R: usize, const O: usize>(self) -> Result<([Value; R], [Option<Value>; O])> {
        self.refuse_keywords()?;
        let given = self.positional.len();
        if given < R || given > R + O {
            match O {
                0 => bail!("got {given} arguments, want {R}"),
                _ if given < R => bail!("got {given} arguments, want at least {R}"),
                _ => bail!("got {given} arguments, want at most {}", R + O),
            }
        }
        let mut values = self.positional.into_iter();
        Ok((std::array::from_fn(|_| values.next().unwrap_or_default()), std::array::from_fn(|_| values.next())))
    }

    /// Gives each parameter its argument, by position or by keyword.
    pub fn bind<const R: usize, const O: usize>(
        self,
        required: [&str; R],
        optional: [&str; O],
    ) -> Result<([Value; R], [Option<Value>; O])> {
        if self.positional.len() > R + O {
            bail!("got {} arguments, want at most {}", self.positional.len(), R + O);
        }
        let mut values = self.positional.into_iter();
        let mut first: [Option<Value>; R] = std::array::from_fn(|_| values.next());
        let mut rest: [Option<Value>; O] = std::array::from_fn(|_| values.next());
        for (keyword, value) in self.named {
            let mut slots = required.iter().chain(&optional).zip(first.iter_mut().chain(&mut rest));
            let Some((_, slot)) = slots.find(|(name, _)| name.as_bytes() == keyword.as_bytes()) else {
                bail!("unexpected keyword argument {keyword:?}");
            };
            if slot.replace(value).is_some() {
                bail!("got multiple values for keyword argument {keyword:?}");
            }
        }
        if let Some((name, _)) = required.iter().zip(&first).find(|(_, slot)| slot.is_none()) {
            bail!("missing argument for {name}");
        }
        Ok((first.map(Option::unwrap_or_default), rest))
    }

    /// Removes a keyword argument.
    pub fn take(&mut self, name: &str) -> Option<Value> {
        let position = self.named.iter().position(|(keyword, _)| keyword.as_bytes() == name.as_bytes())?;
        Some(self.named.remove(position).1)
    }

    pub(crate) fn refuse_keywords(&self) -> Result<()> {
        match self.named.first() {
            Some((keyword, _)) => bail!("unexpected keyword argument {keyword:?}"),
            None => Ok(()),
        }
    }
}
