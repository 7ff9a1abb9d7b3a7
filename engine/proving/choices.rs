//! Visiting every path through code that makes choices, by running it again and again.

#[derive(Default)]
pub struct Choices {
    /// Each choice on the path, and how many there were to choose from.
    path: Vec<(usize, usize)>,
    position: usize,
    /// Without it, a new choice is the first.
    random: Option<fastrand::Rng>,
}

impl Choices {
    pub fn at_random(seed: u64) -> Choices {
        Choices { random: Some(fastrand::Rng::with_seed(seed)), ..Choices::default() }
    }

    /// A number below `count`, which is not zero.
    pub fn pick(&mut self, count: usize) -> usize {
        if self.position == self.path.len() {
            self.path.push((self.random.as_mut().map_or(0, |random| random.usize(..count)), count));
        }
        self.position += 1;
        self.path[self.position - 1].0
    }

    /// Prepares the next run. False after the last path.
    pub fn advance(&mut self) -> bool {
        self.position = 0;
        while self.path.pop_if(|(taken, count)| *taken + 1 == *count).is_some() {}
        self.path.last_mut().map(|(taken, _)| *taken += 1).is_some()
    }

    pub fn depth(&self) -> usize {
        self.path.len()
    }

    /// How many paths there would be if all were like this one. Over random paths, its mean is the true number.
    pub fn breadth(&self) -> f64 {
        self.path.iter().map(|&(_, count)| count as f64).product()
    }
}
