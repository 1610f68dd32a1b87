//! Plays the mixer's samples on Linux, through PulseAudio or PipeWire's stand-in for it.

use std::sync::atomic::Ordering;

use pulseaudio::{AsPlaybackSource, Client, PlaybackStream, protocol};

use super::Heartbeat;
use crate::window::Mixer;

const RATE: u32 = 48_000;
/// 60 ms. The server's own choice is two seconds.
const BUFFER_BYTES: u32 = RATE * 4 * 60 / 1000;

pub fn open(mixer: Mixer, heartbeat: Heartbeat) -> anyhow::Result<(Client, PlaybackStream)> {
    let client = Client::from_env(c"Boat Game")?;
    let settings = protocol::PlaybackStreamParams {
        sample_spec: protocol::SampleSpec {
            format: protocol::SampleFormat::Float32Le,
            channels: 1,
            sample_rate: RATE,
        },
        channel_map: protocol::ChannelMap::mono(),
        buffer_attr: protocol::stream::BufferAttr {
            target_length: BUFFER_BYTES,
            ..Default::default()
        },
        flags: protocol::stream::StreamFlags { adjust_latency: true, ..Default::default() },
        ..Default::default()
    };
    let fill = move |bytes: &mut [u8]| {
        let (samples, _) = bytes.as_chunks_mut::<4>();
        heartbeat.store(true, Ordering::Relaxed);
        mixer.fill(RATE as f32, samples.iter_mut(), |bytes, sample| *bytes = sample.to_le_bytes());
        samples.len() * 4
    };
    let stream =
        pollster::block_on(client.create_playback_stream(settings, fill.as_playback_source()))?;
    Ok((client, stream))
}
