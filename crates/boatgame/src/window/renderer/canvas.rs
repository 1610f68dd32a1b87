//! The off-screen texture into which the scene is drawn, and its pipelines. The quality setting picks its size and
//! antialiasing, and it is then stretched over the screen.

use wgpu::{Device, RenderPipeline, TextureFormat, TextureUsages, TextureView};

use super::list::Instance;
use crate::window::mesh::Vertex;

const COLOUR: TextureFormat = TextureFormat::Rgba8Unorm;
const DEPTH: TextureFormat = TextureFormat::Depth32Float;

pub(super) struct Pipelines {
    pub samples: u32,
    pub backdrop: RenderPipeline,
    pub solid: RenderPipeline,
    pub translucent: RenderPipeline,
}

impl Pipelines {
    pub fn new(device: &Device, bindings: &wgpu::BindGroupLayout, samples: u32) -> Self {
        let module = &device.create_shader_module(wgpu::include_wgsl!("scene.wgsl"));
        let layout = wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(bindings)],
            immediate_size: 0,
        };
        let layout = device.create_pipeline_layout(&layout);
        let mesh_buffers = [
            Some(wgpu::VertexBufferLayout {
                array_stride: size_of::<Vertex>() as u64,
                step_mode: wgpu::VertexStepMode::Vertex,
                attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Unorm8x4],
            }),
            Some(wgpu::VertexBufferLayout {
                array_stride: size_of::<Instance>() as u64,
                step_mode: wgpu::VertexStepMode::Instance,
                attributes: &wgpu::vertex_attr_array![2 => Float32x3, 3 => Float32x3, 4 => Float32x3, 5 => Float32x3, 6 => Unorm8x4, 7 => Float32x2],
            }),
        ];
        let variants = [
            ("backdrop_vertex", "backdrop", &[][..], None),
            ("mesh_vertex", "solid", &mesh_buffers, None),
            ("mesh_vertex", "translucent", &mesh_buffers, Some(wgpu::BlendState::ALPHA_BLENDING)),
        ];
        let [backdrop, solid, translucent] = variants.map(|(vertex, fragment, buffers, blend)| {
            let targets = [Some(wgpu::ColorTargetState {
                format: COLOUR,
                blend,
                write_mask: wgpu::ColorWrites::ALL,
            })];
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                layout: Some(&layout),
                depth_stencil: Some(wgpu::DepthStencilState {
                    format: DEPTH,
                    depth_write_enabled: Some(fragment == "solid"),
                    depth_compare: Some(wgpu::CompareFunction::LessEqual),
                    stencil: wgpu::StencilState::default(),
                    bias: wgpu::DepthBiasState::default(),
                }),
                multisample: wgpu::MultisampleState { count: samples, ..Default::default() },
                ..describe(module, [vertex, fragment], buffers, &targets)
            })
        });
        Self { samples, backdrop, solid, translucent }
    }
}

fn describe<'a>(
    module: &'a wgpu::ShaderModule,
    [vertex, fragment]: [&'a str; 2],
    buffers: &'a [Option<wgpu::VertexBufferLayout<'a>>],
    targets: &'a [Option<wgpu::ColorTargetState>],
) -> wgpu::RenderPipelineDescriptor<'a> {
    wgpu::RenderPipelineDescriptor {
        label: Some(fragment),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(vertex),
            buffers,
            compilation_options: Default::default(),
        },
        primitive: wgpu::PrimitiveState::default(),
        depth_stencil: None,
        multisample: wgpu::MultisampleState::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: Some(fragment),
            targets,
            compilation_options: Default::default(),
        }),
        multiview_mask: None,
        cache: None,
    }
}

pub(super) fn stretcher(device: &Device, screen: TextureFormat) -> RenderPipeline {
    let module = device.create_shader_module(wgpu::include_wgsl!("stretch.wgsl"));
    device.create_render_pipeline(&describe(
        &module,
        ["corner", "stretch"],
        &[],
        &[Some(screen.into())],
    ))
}

pub(super) struct Canvas {
    /// Its width, its height, and its samples for each pixel.
    pub shape: [u32; 3],
    pub bindings: wgpu::BindGroup,
    picture: TextureView,
    multisampled: Option<TextureView>,
    depth: TextureView,
}

impl Canvas {
    pub fn new(
        device: &Device,
        shape @ [width, height, samples]: [u32; 3],
        stretcher: &RenderPipeline,
    ) -> Self {
        let texture = |format, sample_count, usage| {
            let texture = device.create_texture(&wgpu::TextureDescriptor {
                label: None,
                size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: TextureUsages::RENDER_ATTACHMENT | usage,
                view_formats: &[],
            });
            texture.create_view(&Default::default())
        };
        let picture = texture(COLOUR, 1, TextureUsages::TEXTURE_BINDING);
        let smooth = wgpu::FilterMode::Linear;
        let sampler = device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: smooth,
            min_filter: smooth,
            ..Default::default()
        });
        let entries = &[
            wgpu::BindGroupEntry {
                binding: 0,
                resource: wgpu::BindingResource::TextureView(&picture),
            },
            wgpu::BindGroupEntry { binding: 1, resource: wgpu::BindingResource::Sampler(&sampler) },
        ];
        Self {
            shape,
            bindings: device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &stretcher.get_bind_group_layout(0),
                entries,
            }),
            multisampled: (samples > 1).then(|| texture(COLOUR, samples, TextureUsages::empty())),
            depth: texture(DEPTH, samples, TextureUsages::empty()),
            picture,
        }
    }

    pub fn begin<'a>(&self, encoder: &'a mut wgpu::CommandEncoder) -> wgpu::RenderPass<'a> {
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: self.multisampled.as_ref().unwrap_or(&self.picture),
                resolve_target: self.multisampled.as_ref().and(Some(&self.picture)),
                depth_slice: None,
                ops: wgpu::Operations::default(),
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops: Some(wgpu::Operations {
                    load: wgpu::LoadOp::Clear(1.0),
                    store: wgpu::StoreOp::Discard,
                }),
                stencil_ops: None,
            }),
            ..Default::default()
        })
    }
}
