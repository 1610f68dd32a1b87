//! Expands `#[derive(Input)]`, which makes a struct of inputs an input by passing each method on to every field.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Result};

use crate::shape::bounded;

pub fn derive(item: &DeriveInput) -> Result<TokenStream> {
    let name = &item.ident;
    let Data::Struct(data) = &item.data else {
        let help = format!(
            "`Input` is derived for structs; for a value that is simply held, with no `Private` or `Buttons` in it, write `impl Input for {name} {{}}`"
        );
        return Err(Error::new_spanned(name, help));
    };
    let fields: Vec<_> = data.fields.members().collect();
    let types = data.fields.iter().map(|field| &field.ty);
    let input = quote!(::wakeline::Input);
    let generics = bounded(&item.generics, &input);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        #[allow(unused_variables)]
        impl #impl_generics #input for #name #type_generics #where_clause {
            const HAS_PRIVATE: bool = false #(|| <#types as #input>::HAS_PRIVATE)*;

            #[inline]
            fn redact(&mut self) {
                #(#input::redact(&mut self.#fields);)*
            }

            #[inline]
            fn end_tick(&mut self) {
                #(#input::end_tick(&mut self.#fields);)*
            }

            #[inline]
            fn absorb(&mut self, earlier: &Self) {
                #(#input::absorb(&mut self.#fields, &earlier.#fields);)*
            }

            #[inline]
            fn release(&mut self) {
                #(#input::release(&mut self.#fields);)*
            }
        }
    })
}
