import { type ComponentType, useEffect, useState } from 'react';

/** Loads a component when it is first shown. React's own `lazy` would then hold it back for another 300 ms. */
export function later<P extends object>(load: () => Promise<{ default: ComponentType<P> }>): ComponentType<P> {
  let loaded: { default: ComponentType<P> } | undefined;
  return (props) => {
    const [module, setModule] = useState(loaded);
    useEffect(() => {
      load().then((found) => {
        loaded = found;
        setModule(found);
      });
    }, []);
    return module && <module.default {...props} />;
  };
}
