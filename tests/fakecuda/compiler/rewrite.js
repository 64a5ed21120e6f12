// Turns the syntax that CUDA adds to C++ into calls of prelude.hpp, in preprocessed text.
// Line breaks are kept, so that compilers and sanitizers name the original lines.
import { rewritePtx } from './ptx.js';

const LINE_MARKERS = /^#.*$/gm;
const STRINGS = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'/;
const LAUNCH = /\b((?:\w+::)*\w+)\s*(<(?:[^;{}<>]|<[^;{}<>]*>)*>)?\s*<<<([^;]*?)>>>/g;
const DYNAMIC_SHARED = /extern\s+__shared__\s+([^;]*?)(\w+)\s*\[\s*\]\s*;/g;
const STATIC_SHARED = /(?:static\s+)?__shared__\s+([^;]*?)\b(\w+)\s*((?:\[[^;\]]*\]\s*)*);/g;
const ALIGNMENT = /__attribute__\(\(aligned\(.*?\)\)\)|alignas\(.*?\)/;
const GLOBAL_TIMER = /asm(?:\s+volatile)?\s*\("mov.u64 %0, %%?globaltimer;"\s*:\s*"=l"\((\w+)\)\)/g;

function rewriteLaunches(text) {
  return text.replace(LAUNCH, (_, name, templateArguments = '', configuration) => {
    const call = `[=](auto... arguments) { ${name}${templateArguments}(arguments...); }`;
    return `simulated::launcher("${name}", ${call}, simulated::Configuration(${configuration}))`;
  });
}

function rewriteSharedMemory(text) {
  return text
    .replace(DYNAMIC_SHARED, (_, declaredType, name) => {
      const type = declaredType.replace(ALIGNMENT, '');
      return `${type} *const ${name} = (${type} *)simulated_dynamic_shared();`;
    })
    .replace(STATIC_SHARED, (_, type, name, extents) => {
      const declare = `simulated_declare_shared(&${name}, sizeof ${name})`;
      return `static ${type}${name}${extents}; const int ${name}_declared_ = ${declare};`;
    });
}

/** The offset just past the body of the function at `start`, or nothing for a declaration. */
function endOfBody(text, start) {
  const tokens = new RegExp(`${STRINGS.source}|[{};]`, 'g');
  tokens.lastIndex = start;

  let depth = 0;
  for (let token = tokens.exec(text); token; token = tokens.exec(text)) {
    if (token[0] === ';' && depth === 0) return undefined;
    if (token[0] === '{') depth++;
    if (token[0] === '}' && --depth === 0) return tokens.lastIndex;
  }
  return undefined;
}

/** Templates and overloads have no single address, so only <<<>>> launches them. */
function registerKernels(text) {
  const kernels = [...text.matchAll(/__global__[^;{]*?\b(?!__attribute__)(\w+)\s*\(/g)]
    .map(({ 1: name, index }) => ({ name, index, end: endOfBody(text, index) }))
    .filter(({ end }) => end);

  let result = text;
  for (const { name, index, end } of [...kernels].reverse()) {
    const statementStart = Math.max(text.lastIndexOf(';', index), text.lastIndexOf('}', index));
    const head = text.slice(statementStart, index).replace(LINE_MARKERS, '');
    const isOverloaded = kernels.filter((kernel) => kernel.name === name).length > 1;
    if (/\btemplate\b/.test(head) || isOverloaded) continue;

    const registration = `simulated::register_kernel<${name}>("${name}", ${name})`;
    const statement = ` static const bool ${name}_registered_ = ${registration};`;
    result = result.slice(0, end) + statement + result.slice(end);
  }
  return result.replaceAll('__global__', '');
}

export function rewrite(text) {
  const timed = text.replace(GLOBAL_TIMER, '$1 = simulated_timer()');
  return registerKernels(rewriteSharedMemory(rewriteLaunches(rewritePtx(timed))));
}
