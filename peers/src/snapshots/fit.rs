//! Learns how to guess a change from clues such as the last velocity, by least squares.
//!
//! How much of its speed a mouse keeps, or how a boat follows its bow, would otherwise be constants fitted to one game
//! and one round trip. Both ends make the same operations in the same order, so they get the same weights.

pub const CLUES: usize = 5;
/// The share of the past that each [`Fit::solve`] keeps.
const MEMORY: f32 = 0.99;
/// Holds a weight where it is while its clue says nothing.
const INERTIA: f32 = 1.0;
const SWEEPS: usize = 2;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fit {
    weights: [f32; CLUES],
    /// The two sides of the normal equations.
    products: [[f32; CLUES]; CLUES],
    targets: [f32; CLUES],
}

impl Fit {
    pub fn guess(&self, clues: &[f32; CLUES]) -> f32 {
        dot(&self.weights, clues)
    }

    pub fn add(&mut self, clues: &[f32; CLUES], change: f32) {
        // A collision or a flick of the wrist says little about the next change, so a large miss counts for less.
        let trust = 1.0 / (1.0 + (change - self.guess(clues)).abs());
        for (row, clue) in clues.iter().map(|clue| clue * trust).enumerate() {
            self.targets[row] += clue * change;
            for (product, other) in self.products[row].iter_mut().zip(clues) {
                *product += clue * other;
            }
        }
    }

    /// Moves the weights towards the best for all that has been added, by Gauss-Seidel.
    pub fn solve(&mut self) {
        for row in (0..SWEEPS).flat_map(|_| 0..CLUES) {
            let shortfall = self.targets[row] - dot(&self.products[row], &self.weights);
            self.weights[row] += shortfall / (self.products[row][row] + INERTIA);
        }
        for sum in self.products.as_flattened_mut().iter_mut().chain(&mut self.targets) {
            *sum *= MEMORY;
        }
    }
}

fn dot(a: &[f32; CLUES], b: &[f32; CLUES]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
