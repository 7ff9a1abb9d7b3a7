//! The work that one search may do, and why it could not go on.

/// Why a rule can't go on at all.
#[derive(Debug)]
pub enum Fault {
    OutOfFuel,
    /// It has passed another limit of one match.
    Limit(String),
    Error(String),
}

#[derive(Default)]
pub struct Budget {
    pub fuel: u64,
    pub fault: Option<Fault>,
}

impl Budget {
    /// Counts work. `None` once the search must stop.
    #[inline]
    pub fn spend(&mut self, steps: u64) -> Option<()> {
        match self.fuel.checked_sub(steps) {
            Some(left) => self.fuel = left,
            None => _ = self.fault.get_or_insert(Fault::OutOfFuel),
        }
        self.fault.is_none().then_some(())
    }

    pub fn exceed<T>(&mut self, message: String) -> Option<T> {
        self.fault.get_or_insert(Fault::Limit(message));
        None
    }

    pub fn fail<T>(&mut self, message: String) -> Option<T> {
        self.fault.get_or_insert(Fault::Error(message));
        None
    }
}

/// The work that one rule may do at one instruction: enough to look at each instruction of a large module a few times.
pub const FUEL: u64 = 1 << 24;
