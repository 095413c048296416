//! Type variables, and unification (Robinson, "A machine-oriented logic based on the resolution principle", 1965).

use rustc_hash::FxHashMap;

use crate::limits;
use crate::source::Span;
use crate::types::{Head, Ty, Types};

pub struct Variable {
    value: Option<Ty>,
    pub span: Span,
    /// Whether it is the type of something that never gives a value, and so may default to `()`.
    diverges: bool,
}

#[derive(Default)]
pub struct Inference {
    pub variables: Vec<Variable>,
    /// Steps left for the current unification. Variables share types, so a walk can be exponential.
    fuel: u32,
}

pub enum Failure {
    Mismatch,
    Infinite,
    TooLarge,
}

impl Inference {
    pub fn fresh(&mut self, types: &mut Types, span: Span, diverges: bool) -> Ty {
        self.variables.push(Variable { value: None, span, diverges });
        types.make(Head::Variable(self.variables.len() as u32 - 1), &[])
    }

    /// Follows bound variables until `ty` is a constructor or an open variable, and compresses the path.
    pub fn shallow(&mut self, types: &Types, mut ty: Ty) -> Ty {
        let mut end = ty;
        while let Head::Variable(index) = types.head(end)
            && let Some(value) = self.variables[index as usize].value
        {
            end = value;
        }
        while let Head::Variable(index) = types.head(ty)
            && let Some(value) = &mut self.variables[index as usize].value
        {
            ty = std::mem::replace(value, end);
        }
        end
    }

    pub fn unify(&mut self, types: &Types, left: Ty, right: Ty) -> Result<(), Failure> {
        self.fuel = 4 * limits::TYPE_SIZE;
        self.unify_parts(types, left, right)
    }

    fn step(&mut self) -> Result<(), Failure> {
        self.fuel = self.fuel.checked_sub(1).ok_or(Failure::TooLarge)?;
        Ok(())
    }

    fn unify_parts(&mut self, types: &Types, left: Ty, right: Ty) -> Result<(), Failure> {
        self.step()?;
        let (left, right) = (self.shallow(types, left), self.shallow(types, right));
        let (left_parts, right_parts) = (types.arguments(left), types.arguments(right));
        match (types.head(left), types.head(right)) {
            _ if left == right => Ok(()),
            (Head::Variable(index), _) => self.bind(types, index, right),
            (_, Head::Variable(index)) => self.bind(types, index, left),
            (Head::Error, _) | (_, Head::Error) => {
                left_parts.iter().chain(right_parts).try_for_each(|&part| self.unify_parts(types, part, Ty::ERROR))
            }
            (one, other) if one == other && left_parts.len() == right_parts.len() => {
                left_parts.iter().zip(right_parts).try_for_each(|(&left, &right)| self.unify_parts(types, left, right))
            }
            _ => Err(Failure::Mismatch),
        }
    }

    fn bind(&mut self, types: &Types, variable: u32, ty: Ty) -> Result<(), Failure> {
        self.occurs_check(types, variable, ty)?;
        self.variables[variable as usize].value = Some(ty);
        Ok(())
    }

    fn occurs_check(&mut self, types: &Types, variable: u32, ty: Ty) -> Result<(), Failure> {
        self.step()?;
        let ty = self.shallow(types, ty);
        match types.head(ty) {
            _ if !types.has_variables(ty) => Ok(()),
            Head::Variable(index) if index == variable => Err(Failure::Infinite),
            _ => types.arguments(ty).iter().try_for_each(|&part| self.occurs_check(types, variable, part)),
        }
    }

    pub fn default_diverging(&mut self, types: &mut Types) {
        for index in 0..self.variables.len() {
            if self.variables[index].diverges {
                let variable = types.make(Head::Variable(index as u32), &[]);
                let end = self.shallow(types, variable);
                if let Head::Variable(open) = types.head(end) {
                    self.variables[open as usize].value = Some(Ty::UNIT);
                }
            }
        }
    }

    /// `ty` with every bound variable replaced by its value. Parts deeper than the size limit are left as they are.
    pub fn resolve(&mut self, types: &mut Types, ty: Ty, resolved: &mut FxHashMap<Ty, Ty>, depth: u32) -> Ty {
        let ty = self.shallow(types, ty);
        if !types.has_variables(ty) || depth > limits::TYPE_SIZE {
            return ty;
        }
        if let Some(&known) = resolved.get(&ty) {
            return known;
        }
        let result = types.map_arguments(ty, |types, part| self.resolve(types, part, resolved, depth + 1));
        resolved.insert(ty, result);
        result
    }
}
