//! Draws a scene with wgpu, beneath egui.

use std::{
    collections::HashMap,
    ops::Range,
    sync::{Arc, Weak},
};

use bytemuck::{Pod, Zeroable};
use eframe::{
    egui::PaintCallbackInfo,
    egui_wgpu::{CallbackResources, CallbackTrait, RenderState, ScreenDescriptor},
};
use glam::{Affine3A, Mat4, Vec3};
use wgpu::{
    BufferUsages,
    util::{BufferInitDescriptor, DeviceExt},
};

use super::mesh::{Colour, Mesh, Vertex};

pub const DEPTH_BITS: u8 = 32;
/// Any more in one frame are left out.
const MAX_INSTANCES: usize = 16 * 1024;

/// As `Frame` in the shader.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Frame {
    clip_from_world: [f32; 16],
    world_from_clip: [f32; 16],
    eye: [f32; 3],
    time: f32,
    wave_offset: [f32; 4],
}

impl Frame {
    pub fn new(clip_from_world: Mat4, eye: Vec3, [x, y]: [f32; 2], time: f32) -> Self {
        let world_from_clip = clip_from_world.inverse().to_cols_array();
        Self {
            clip_from_world: clip_from_world.to_cols_array(),
            world_from_clip,
            eye: eye.into(),
            time,
            wave_offset: [x, y, 0.0, 0.0],
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Instance {
    transform: [f32; 12],
    tint: Colour,
}

struct Batch {
    mesh: Arc<Mesh>,
    instances: Range<u32>,
    is_translucent: bool,
}

/// One frame's meshes, in the order in which they are drawn.
pub struct Scene {
    frame: Frame,
    instances: Vec<Instance>,
    batches: Vec<Batch>,
}

impl Scene {
    pub fn new(frame: Frame) -> Self {
        Self { frame, instances: Vec::new(), batches: Vec::new() }
    }

    pub fn draw(&mut self, mesh: &Arc<Mesh>, copies: impl IntoIterator<Item = (Affine3A, Colour)>) {
        self.add(mesh, copies, false);
    }

    /// These are unlit, and hide nothing.
    pub fn draw_translucent(
        &mut self,
        mesh: &Arc<Mesh>,
        copies: impl IntoIterator<Item = (Affine3A, Colour)>,
    ) {
        self.add(mesh, copies, true);
    }

    fn add(
        &mut self,
        mesh: &Arc<Mesh>,
        copies: impl IntoIterator<Item = (Affine3A, Colour)>,
        is_translucent: bool,
    ) {
        let first = self.instances.len();
        let copies = copies.into_iter().take(MAX_INSTANCES - first);
        self.instances.extend(
            copies.map(|(transform, tint)| Instance { transform: transform.to_cols_array(), tint }),
        );
        if self.instances.len() > first && !mesh.indices.is_empty() {
            self.batches.push(Batch {
                mesh: mesh.clone(),
                instances: first as u32..self.instances.len() as u32,
                is_translucent,
            });
        }
    }
}

/// A mesh's buffers, kept for as long as the game keeps the mesh.
struct Uploaded {
    mesh: Weak<Mesh>,
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
}

struct Renderer {
    backdrop: wgpu::RenderPipeline,
    solid: wgpu::RenderPipeline,
    translucent: wgpu::RenderPipeline,
    frame: wgpu::Buffer,
    bindings: wgpu::BindGroup,
    instances: wgpu::Buffer,
    /// By the mesh's address, which the weak pointer keeps from being used again.
    uploaded: HashMap<usize, Uploaded>,
}

impl Renderer {
    fn find(&self, mesh: &Arc<Mesh>) -> Option<&Uploaded> {
        self.uploaded.get(&Arc::as_ptr(mesh).addr())
    }
}

pub fn install(state: &RenderState) {
    let device = &state.device;
    let buffer = |size: usize, usage| {
        let usage = usage | BufferUsages::COPY_DST;
        device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: size as u64,
            usage,
            mapped_at_creation: false,
        })
    };
    let frame = buffer(size_of::<Frame>(), BufferUsages::UNIFORM);
    let ty = wgpu::BindingType::Buffer {
        ty: wgpu::BufferBindingType::Uniform,
        has_dynamic_offset: false,
        min_binding_size: None,
    };
    let entries = &[wgpu::BindGroupLayoutEntry {
        binding: 0,
        visibility: wgpu::ShaderStages::VERTEX_FRAGMENT,
        ty,
        count: None,
    }];
    let layout =
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
    let entries = &[wgpu::BindGroupEntry { binding: 0, resource: frame.as_entire_binding() }];
    let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &layout,
        entries,
    });
    let [backdrop, solid, translucent] = pipelines(state, &layout);
    let instances = buffer(MAX_INSTANCES * size_of::<Instance>(), BufferUsages::VERTEX);
    let renderer = Renderer {
        backdrop,
        solid,
        translucent,
        frame,
        bindings,
        instances,
        uploaded: HashMap::new(),
    };
    state.renderer.write().callback_resources.insert(renderer);
}

fn pipelines(state: &RenderState, bindings: &wgpu::BindGroupLayout) -> [wgpu::RenderPipeline; 3] {
    let module = &state.device.create_shader_module(wgpu::include_wgsl!("scene.wgsl"));
    let layout = wgpu::PipelineLayoutDescriptor {
        label: None,
        bind_group_layouts: &[Some(bindings)],
        immediate_size: 0,
    };
    let layout = state.device.create_pipeline_layout(&layout);
    let mesh_buffers = [
        Some(wgpu::VertexBufferLayout {
            array_stride: size_of::<Vertex>() as u64,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Unorm8x4],
        }),
        Some(wgpu::VertexBufferLayout {
            array_stride: size_of::<Instance>() as u64,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: &wgpu::vertex_attr_array![2 => Float32x3, 3 => Float32x3, 4 => Float32x3, 5 => Float32x3, 6 => Unorm8x4],
        }),
    ];
    let variants = [
        ("backdrop_vertex", "backdrop", &[][..], None),
        ("mesh_vertex", "solid", &mesh_buffers, None),
        ("mesh_vertex", "translucent", &mesh_buffers, Some(wgpu::BlendState::ALPHA_BLENDING)),
    ];
    variants.map(|(vertex, fragment, buffers, blend)| {
        state.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(fragment),
            layout: Some(&layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(vertex),
                buffers,
                compilation_options: Default::default(),
            },
            primitive: wgpu::PrimitiveState::default(),
            depth_stencil: Some(wgpu::DepthStencilState {
                format: wgpu::TextureFormat::Depth32Float,
                depth_write_enabled: Some(fragment == "solid"),
                depth_compare: Some(wgpu::CompareFunction::LessEqual),
                stencil: wgpu::StencilState::default(),
                bias: wgpu::DepthBiasState::default(),
            }),
            multisample: wgpu::MultisampleState::default(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(fragment),
                targets: &[Some(wgpu::ColorTargetState {
                    format: state.target_format,
                    blend,
                    write_mask: wgpu::ColorWrites::ALL,
                })],
                compilation_options: Default::default(),
            }),
            multiview_mask: None,
            cache: None,
        })
    })
}

impl CallbackTrait for Scene {
    fn prepare(
        &self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        _screen: &ScreenDescriptor,
        _encoder: &mut wgpu::CommandEncoder,
        resources: &mut CallbackResources,
    ) -> Vec<wgpu::CommandBuffer> {
        let Some(renderer) = resources.get_mut::<Renderer>() else { return Vec::new() };
        queue.write_buffer(&renderer.frame, 0, bytemuck::bytes_of(&self.frame));
        queue.write_buffer(&renderer.instances, 0, bytemuck::cast_slice(&self.instances));
        renderer.uploaded.retain(|_, uploaded| uploaded.mesh.strong_count() > 0);
        let upload = |contents, usage| {
            device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
        };
        for Batch { mesh, .. } in &self.batches {
            if renderer.find(mesh).is_none() {
                let vertices = upload(bytemuck::cast_slice(&mesh.vertices), BufferUsages::VERTEX);
                let indices = upload(bytemuck::cast_slice(&mesh.indices), BufferUsages::INDEX);
                renderer.uploaded.insert(
                    Arc::as_ptr(mesh).addr(),
                    Uploaded { mesh: Arc::downgrade(mesh), vertices, indices },
                );
            }
        }
        Vec::new()
    }

    fn paint(
        &self,
        _info: PaintCallbackInfo,
        pass: &mut wgpu::RenderPass<'static>,
        resources: &CallbackResources,
    ) {
        let Some(renderer) = resources.get::<Renderer>() else { return };
        pass.set_bind_group(0, &renderer.bindings, &[]);
        pass.set_pipeline(&renderer.backdrop);
        pass.draw(0..3, 0..1);
        pass.set_vertex_buffer(1, renderer.instances.slice(..));
        for (batch, uploaded) in
            self.batches.iter().filter_map(|batch| Some((batch, renderer.find(&batch.mesh)?)))
        {
            pass.set_pipeline(if batch.is_translucent {
                &renderer.translucent
            } else {
                &renderer.solid
            });
            pass.set_vertex_buffer(0, uploaded.vertices.slice(..));
            pass.set_index_buffer(uploaded.indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(0..batch.mesh.indices.len() as u32, 0, batch.instances.clone());
        }
    }
}
