//! Solid things for [Wakeline](wakeline), on [rapier](rapier3d): a fixed [`Level`], [`Character`]s that walk in it, shots
//! that are judged by what was drawn, and rigid [`Body`]s that clients predict.
//!
//! Nothing here keeps state outside the elements. A solver's hidden state depends on the whole scene, so a client
//! with a part of it could never be exact. Each solve starts afresh, and gives the same bits on every platform.
//!
//! ```
//! use wakeline::{Point3, Rules, Simulation, Step, Stick};
//! use wakeline_rapier::{Body, Build, Level, Shape, Solid, collide};
//!
//! let floor = Solid::cuboid([0.0, 0.0, -1.0], [20.0, 20.0, 1.0]);
//! let rules = Rules::new("drop", 1)
//!     .fixed(Level::new(9.81, vec![floor])?)
//!     .component(|body: &mut Body, step: &Step<Stick>| body.advance(step))
//!     .interact(collide);
//!
//! let mut game = Simulation::new(rules, 0).unwrap();
//! let ball = Body::new(Build::new(Shape::Ball { radius: 0.5 }), Point3::new(0.0, 0.0, 3.0))?;
//! let ball = game.world_mut().spawn(ball);
//! (0..180).for_each(|_| game.tick());
//! assert!((game.world().get::<Body>(ball).unwrap().at.z() - 0.5).abs() < 0.01);
//! assert!(game.world().is_asleep(ball));
//! # Ok::<(), wakeline_rapier::Invalid>(())
//! ```
//!
//! Distances are in metres, `z` is up, and everything lies within [`RANGE`] of the origin.

mod body;
mod character;
mod contacts;
mod level;
mod shape;
mod shots;
mod sight;
mod solver;

pub use body::{Body, Build, Freedom};
pub use character::{Character, Gait};
pub use contacts::collide;
pub use level::{Level, Solid};
/// The version that [`Level::queries`] is of.
pub use rapier3d;
pub use shape::{Invalid, RANGE, Shape};
pub use shots::{Hit, Part, Ray, hitscan};
