/** Fields that are worked out when one of them is first read. They are copied, compared and stored like any other. */

export function once<Result>(work: () => Result): () => Result {
  let result: Result | undefined;
  return () => (result ??= work());
}

/** The getters are made once and shared, as V8 slows down each object that has getters of its own. */
export function lazyFields<Fields extends object>(
  names: readonly (keyof Fields & string)[],
): <Target extends object>(target: Target, work: () => Fields) => Target & Fields {
  const WORK = Symbol("work");
  const descriptorOf = (name: keyof Fields): PropertyDescriptor => ({
    enumerable: true,
    configurable: true,
    get(this: { [WORK]: () => Fields }): unknown {
      return this[WORK]()[name];
    },
    set(value: unknown): void {
      Object.defineProperty(this, name, { value, writable: true });
    },
  });
  const descriptors = names.map((name) => [name, descriptorOf(name)] as const);
  return (target, work) => {
    Object.defineProperty(target, WORK, { value: work });
    for (const [name, descriptor] of descriptors) Object.defineProperty(target, name, descriptor);
    return target as typeof target & Fields;
  };
}
