//! Runs a [Wakeline](wakeline) client or server in a Bevy app, and mirrors its actors as entities.
//!
//! The rules stay plain Rust, with no Bevy in them. Insert a [`Game`](wakeline_net::Game), or for a dedicated server a
//! `Host`, as non-send data. In each frame the plugin gives it the [`PlayerInput`], and copies what there is to draw.
//!
//! ```
//! use bevy_app::prelude::*;
//! use bevy_ecs::prelude::*;
//! use wakeline::{Point, Rules, Step, Stick, Wire};
//! use wakeline_bevy::{Controlled, Mirror, PlayerInput, WakelinePlugin, WakelineSystems};
//!
//! #[derive(Wire, Clone, Default)]
//! struct Runner { #[wire(position)] at: Point }
//!
//! let rules = Rules::new("run", 1)
//!     .component(|me: &mut Runner, step: &Step<Stick>| me.at += step.input().direction())
//!     .on_join(|world, player| world.spawn_for(player, Runner::default()));
//!
//! fn steer(mut input: ResMut<PlayerInput<Stick>>) {
//!     input.0 = Stick::new(1.0, 0.0);
//! }
//!
//! fn finish(runner: Single<&Mirror<Runner>, With<Controlled>>, mut exit: MessageWriter<AppExit>) {
//!     if runner.at.x() > 5.0 {
//!         exit.write(AppExit::Success);
//!     }
//! }
//!
//! App::new()
//!     .add_plugins(bevy_app::ScheduleRunnerPlugin::default())
//!     .add_plugins(WakelinePlugin::<Stick>::default().mirror::<Runner>())
//!     .insert_non_send(wakeline_net::Game::offline(rules, Default::default(), "Ada")?)
//!     // A system that reads keys also needs `.after(InputSystems)`.
//!     .add_systems(PreUpdate, steer.before(WakelineSystems))
//!     .add_systems(Update, finish)
//!     .run();
//! # Ok::<(), wakeline_net::Error>(())
//! ```
//!
//! A mirror is a copy. To change the game, send a command or a message through `NonSendMut<Game<I>>`.

mod drive;
mod messages;
mod mirror;
mod plugin;

pub use messages::{Came, Ended, FromServer, Received, Went};
pub use mirror::{Actor, Actors, AttachedTo, Controlled, Global, LocalSeat, Mirror, OwnedBy};
pub use plugin::{PlayerInput, SeatInputs, WakelinePlugin, WakelineSystems};
