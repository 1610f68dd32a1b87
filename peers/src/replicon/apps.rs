//! Builds the Bevy apps of bevy_replicon's server and clients.

use std::time::Duration;

use bevy::{
    app::PluginGroupBuilder, prelude::*, state::app::StatesPlugin, time::TimeUpdateStrategy,
};
use bevy_replicon::{
    bytes::Bytes,
    prelude::*,
    shared::message::ctx::{ClientSendCtx, ServerReceiveCtx},
};
use serde::{Deserialize, Serialize};
use wakeline::wire::{BitReader, BitWriter};
use wakeline_bench::TICK_RATE;

use super::forms::Form;
use crate::game::{Command, Played};

/// The one component that replicates.
#[derive(Component, Serialize, Deserialize, Clone, PartialEq)]
pub struct Shown<F>(pub F);

/// A client sends one, reliably, when its command changes.
#[derive(Message)]
pub struct Steer(pub Command);

fn write_steer<P: Played>(_: &mut ClientSendCtx, steer: &Steer, bytes: &mut Vec<u8>) -> Result {
    let mut writer = BitWriter::new();
    steer.0.write(P::KIND, &mut writer);
    bytes.extend(writer.finish());
    Ok(())
}

fn read_steer<P: Played>(_: &mut ServerReceiveCtx, bytes: &mut Bytes) -> Result<Steer> {
    let bytes = std::mem::take(bytes);
    Ok(Steer(Command::read(P::KIND, &mut BitReader::new(&bytes))?))
}

fn app<P: Played, F: Form<P>>(replicon: PluginGroupBuilder) -> App {
    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins,
        StatesPlugin,
        replicon.set(RepliconSharedPlugin { auth_method: AuthMethod::None }),
    ))
    .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / TICK_RATE))
    .replicate::<Shown<F>>()
    .add_client_message_with(Channel::Ordered, write_steer::<P>, read_steer::<P>);
    app.finish();
    app
}

pub fn client<P: Played, F: Form<P>>() -> App {
    let mut app = app::<P, F>(
        RepliconPlugins.build().disable::<ServerPlugin>().disable::<ServerMessagePlugin>(),
    );
    app.world_mut().resource_mut::<NextState<ClientState>>().set(ClientState::Connected);
    app.update();
    app
}

pub fn server<P: Played, F: Form<P>>() -> App {
    let ticked_by_hand = ServerPlugin { tick_schedule: None, ..default() };
    let mut app = app::<P, F>(
        RepliconPlugins
            .build()
            .set(ticked_by_hand)
            .disable::<ClientPlugin>()
            .disable::<ClientMessagePlugin>(),
    );
    app.world_mut().resource_mut::<NextState<ServerState>>().set(ServerState::Running);
    app
}
